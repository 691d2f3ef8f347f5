package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.large.LargeCollections;
import io.spillway.large.Lists;
import io.spillway.large.Maps;
import io.spillway.tier.Directory;
import io.spillway.tier.Sharing;
import io.spillway.tier.StateTable;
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
  private final StateContext context;
  private final Semantics semantics;
  private final Sharing sharing;
  private final TtlTimeProvider clock;

  StateOpener(
      StateContext context, KnownState<K, N, V> known, StateUser user, TtlTimeProvider clock) {
    this.tiers = context.tiers;
    this.known = known;
    this.context = context;
    this.semantics = context.scope.semantics;
    this.sharing = user.sharing(semantics, known.metaInfo.getStateSerializer());
    this.clock = clock;
  }

  @SuppressWarnings("unchecked")
  TableState<K, N, V> open(TypeSerializer<K> keys, StateDescriptor<?, V> descriptor) {
    StateTable<Object> table =
        tiers.open(
            descriptor.getName(),
            known.id,
            new KeyCodec(keys.duplicate(), known.metaInfo.getNamespaceSerializer(), semantics),
            ValueCodec.of(descriptor.getType(), known.metaInfo.getStateSerializer(), semantics),
            sharing,
            false);
    long ttlMs = sweptTtlMs(descriptor.getTtlConfig());
    if (known.hasParts()) {
      return (TableState<K, N, V>) openCollections(table, descriptor, ttlMs);
    }
    if (ttlMs > 0) {
      tiers.expire(table, ttlMs, clock, null);
    }
    return openSingle((StateTable<V>) table, descriptor);
  }

  @SuppressWarnings("unchecked")
  private TableState<K, N, V> openSingle(StateTable<V> table, StateDescriptor<?, V> descriptor) {
    switch (descriptor.getType()) {
      case VALUE:
        return new SpillableValueState<>(table, context, descriptor.getDefaultValue());
      case REDUCING:
        return new SpillableReducingState<>(
            table, context, ((ReducingStateDescriptor<V>) descriptor).getReduceFunction());
      case AGGREGATING:
        return new SpillableAggregatingState<>(
            table,
            context,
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
      StateTable<Object> table, StateDescriptor<?, V> descriptor, long ttlMs) {
    TypeSerializer<V> serializer = known.metaInfo.getStateSerializer();
    StateTable<Object> parts =
        tiers.open(
            descriptor.getName(),
            known.partsId(),
            KeyCodec.ofParts(serializer, semantics),
            ValueCodec.ofParts(descriptor.getType(), serializer, semantics),
            sharing,
            true);
    if (descriptor.getType() == StateDescriptor.Type.LIST) {
      return new SpillableListState<>(
          swept(new Lists<>(tiers, descriptor.getName(), table, parts), ttlMs), context);
    }
    Maps maps = new Maps(tiers, table, parts, new Directory(tiers, known.directoryId()));
    return new SpillableMapState<>(swept(maps, ttlMs), context);
  }

  private <C extends LargeCollections<?>> C swept(C collections, long ttlMs) {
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
