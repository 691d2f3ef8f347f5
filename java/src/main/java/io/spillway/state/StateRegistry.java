package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.tier.StateTable;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.StateSnapshotTransformers;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.StateMigrationException;

/** One backend's key/value states by name, and their registration against what was restored. */
@Internal
public final class StateRegistry<K> {
  private final Map<String, KnownState<K, ?, ?>> states = new LinkedHashMap<>();
  private final Tiers tiers;
  private final boolean copiesValues;
  private final TtlTimeProvider clock;

  public StateRegistry(Tiers tiers, boolean copiesValues, TtlTimeProvider clock) {
    this.tiers = tiers;
    this.copiesValues = copiesValues;
    this.clock = clock;
  }

  /** All states, each with one serializer for all its records. */
  public Collection<KnownState<K, ?, ?>> allForSnapshot() throws IOException {
    for (KnownState<K, ?, ?> known : states.values()) {
      new SerializerUpgrade<>(tiers, known, clock).toOneWriter();
    }
    return states.values();
  }

  /** The states that have one of these names. */
  public List<KnownState<K, ?, ?>> findAll(List<String> names) {
    List<KnownState<K, ?, ?>> found = new ArrayList<>(states.values());
    found.removeIf(state -> !names.contains(state.metaInfo.getName()));
    return found;
  }

  /** Notes that a snapshot has a state in some key groups. After a rescale, several do. */
  public KnownState<K, ?, ?> restore(StateMetaInfoSnapshot snapshot, IntStream groups) {
    KnownState<K, ?, ?> known = states.get(snapshot.getName());
    if (known == null) {
      return add(new RegisteredKeyValueStateBackendMetaInfo<>(snapshot));
    }
    new SerializerUpgrade<>(tiers, known, clock).alsoRestored(snapshot, groups);
    return known;
  }

  /** Returns the state for the job to use, with its restored bytes migrated if they need it. */
  @SuppressWarnings("unchecked")
  public <N, V> InternalKvState<K, N, V> register(
      KeyScope<K> scope,
      TypeSerializer<K> keys,
      TypeSerializer<N> namespaces,
      StateDescriptor<?, V> descriptor,
      StateSnapshotTransformFactory<?> elementFilter)
      throws IOException, StateMigrationException {
    KnownState<K, N, V> known = (KnownState<K, N, V>) states.get(descriptor.getName());
    if (known == null) {
      known =
          add(
              new RegisteredKeyValueStateBackendMetaInfo<>(
                  descriptor.getType(),
                  descriptor.getName(),
                  namespaces,
                  descriptor.getSerializer()));
    } else {
      known.metaInfo.checkStateMetaInfo(descriptor);
      if (known.view != null) {
        return known.view;
      }
      new SerializerUpgrade<>(tiers, known, clock)
          .toRegistered(namespaces, descriptor.getSerializer());
    }
    RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo = known.metaInfo;
    metaInfo.updateSnapshotTransformFactory(
        (StateSnapshotTransformFactory<V>) valueFilter(descriptor, elementFilter));
    StateTable<K, N, V> table =
        tiers.open(
            descriptor.getName(),
            known.id,
            new KeyCodec<>(keys.duplicate(), metaInfo.getNamespaceSerializer()),
            ValueCodec.of(descriptor.getType(), metaInfo.getStateSerializer()),
            copiesValues);
    StateTtlConfig ttl = descriptor.getTtlConfig();
    StateTtlConfig.CleanupStrategies cleanup = ttl.getCleanupStrategies();
    if (ttl.isEnabled()
        && (cleanup.inRocksdbCompactFilter() || cleanup.getIncrementalCleanupStrategy() != null)) {
      tiers.expire(table, descriptor.getType(), ttl.getTimeToLive().toMillis(), clock);
    }
    TableState<K, N, V> view = (TableState<K, N, V>) newView(table, scope, descriptor);
    known.view = view;
    return view;
  }

  private <N, V> KnownState<K, N, V> add(RegisteredKeyValueStateBackendMetaInfo<N, V> metaInfo) {
    KnownState<K, N, V> known = new KnownState<>(tiers.newStateNumber(), metaInfo);
    states.put(metaInfo.getName(), known);
    return known;
  }

  @SuppressWarnings("unchecked")
  private <N, V> TableState<K, N, ?> newView(
      StateTable<K, N, V> table, KeyScope<K> scope, StateDescriptor<?, V> descriptor) {
    switch (descriptor.getType()) {
      case VALUE:
        return new SpillableValueState<>(table, scope, copiesValues, descriptor.getDefaultValue());
      case LIST:
        return new SpillableListState<>(
            (StateTable<K, N, List<Object>>) table, scope, copiesValues);
      case MAP:
        return new SpillableMapState<>(
            (StateTable<K, N, Map<Object, Object>>) table, scope, copiesValues);
      case REDUCING:
        return new SpillableReducingState<>(
            table,
            scope,
            copiesValues,
            ((ReducingStateDescriptor<V>) descriptor).getReduceFunction());
      case AGGREGATING:
        return new SpillableAggregatingState<>(
            table,
            scope,
            copiesValues,
            ((AggregatingStateDescriptor<?, V, ?>) descriptor).getAggregateFunction());
      default:
        throw new FlinkRuntimeException(
            String.format(
                "State '%s' has the type %s. Spillway has value, list, map, reducing and"
                    + " aggregating state.",
                descriptor.getName(), descriptor.getType()));
    }
  }

  /** Flink supplies a snapshot filter for elements. This lifts it to whole values. */
  private static StateSnapshotTransformFactory<?> valueFilter(
      StateDescriptor<?, ?> descriptor, StateSnapshotTransformFactory<?> elementFilter) {
    switch (descriptor.getType()) {
      case LIST:
        return new StateSnapshotTransformers.ListStateSnapshotTransformFactory<>(elementFilter);
      case MAP:
        return new StateSnapshotTransformers.MapStateSnapshotTransformFactory<>(elementFilter);
      default:
        return elementFilter;
    }
  }
}
