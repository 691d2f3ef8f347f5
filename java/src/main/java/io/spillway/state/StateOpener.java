package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.large.LargeCollections;
import io.spillway.large.Lists;
import io.spillway.large.Maps;
import io.spillway.tier.Directory;
import io.spillway.tier.StateTable;
import io.spillway.tier.TableRole;
import io.spillway.tier.Tiers;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * Opens the tables of a state whose records fit its serializers, and makes the job's view of them.
 */
final class StateOpener<K, N, V> {
  private final Tiers tiers;
  private final KnownState<K, N, V> known;
  private final KeyScope<K> scope;
  private final boolean copiesValues;
  private final TtlTimeProvider clock;

  StateOpener(
      Tiers tiers,
      KnownState<K, N, V> known,
      KeyScope<K> scope,
      boolean copiesValues,
      TtlTimeProvider clock) {
    this.tiers = tiers;
    this.known = known;
    this.scope = scope;
    this.copiesValues = copiesValues;
    this.clock = clock;
  }

  @SuppressWarnings("unchecked")
  TableState<K, N, V> open(TypeSerializer<K> keys, StateDescriptor<?, V> descriptor) {
    StateTable<K, N, Object> table =
        tiers.open(
            descriptor.getName(),
            known.id,
            new KeyCodec<>(keys.duplicate(), known.metaInfo.getNamespaceSerializer()),
            ValueCodec.of(descriptor.getType(), known.metaInfo.getStateSerializer()),
            copiesValues ? TableRole.COPIED : TableRole.SHARED);
    long ttlMs = sweptTtlMs(descriptor.getTtlConfig());
    if (known.hasParts()) {
      return (TableState<K, N, V>) openCollections(table, descriptor, ttlMs);
    }
    if (ttlMs > 0) {
      tiers.expire(table, ttlMs, clock, null);
    }
    return openSingle((StateTable<K, N, V>) table, descriptor);
  }

  @SuppressWarnings("unchecked")
  private TableState<K, N, V> openSingle(
      StateTable<K, N, V> table, StateDescriptor<?, V> descriptor) {
    switch (descriptor.getType()) {
      case VALUE:
        return new SpillableValueState<>(table, scope, copiesValues, descriptor.getDefaultValue());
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

  private TableState<K, N, ?> openCollections(
      StateTable<K, N, Object> table, StateDescriptor<?, V> descriptor, long ttlMs) {
    TypeSerializer<V> serializer = known.metaInfo.getStateSerializer();
    StateTable<Long, Object, Object> parts =
        tiers.open(
            descriptor.getName(),
            known.partsId(),
            KeyCodec.ofParts(serializer),
            ValueCodec.ofParts(descriptor.getType(), serializer),
            TableRole.PARTS);
    if (descriptor.getType() == StateDescriptor.Type.LIST) {
      return new SpillableListState<>(
          swept(new Lists<>(tiers, descriptor.getName(), table, parts), ttlMs),
          scope,
          copiesValues);
    }
    Maps<K, N, Object, Object> maps =
        new Maps<>(tiers, table, parts, new Directory(tiers, known.directoryId()), !copiesValues);
    return new SpillableMapState<>(swept(maps, ttlMs), scope, copiesValues);
  }

  private <C extends LargeCollections<K, N, ?>> C swept(C collections, long ttlMs) {
    if (ttlMs > 0) {
      collections.expire(ttlMs, clock);
    }
    return collections;
  }

  /** Zero if the state has no TTL, or the job has turned cleaning in the background off. */
  private static long sweptTtlMs(StateTtlConfig ttl) {
    StateTtlConfig.CleanupStrategies cleanup = ttl.getCleanupStrategies();
    boolean swept =
        cleanup.inRocksdbCompactFilter() || cleanup.getIncrementalCleanupStrategy() != null;
    return ttl.isEnabled() && swept ? ttl.getTimeToLive().toMillis() : 0;
  }
}
