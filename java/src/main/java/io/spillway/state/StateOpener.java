package io.spillway.state;

import io.spillway.codec.HeapMap;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.collection.Lists;
import io.spillway.collection.Maps;
import io.spillway.config.Semantics;
import io.spillway.storage.Storage;
import io.spillway.table.GuardedCodec;
import io.spillway.table.Sharing;
import io.spillway.table.SpilledObjects;
import io.spillway.table.StateTable;
import io.spillway.table.TableContext;
import java.util.List;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Opens the tables of a state whose records fit its serializers, and makes the job's view of them.
 */
final class StateOpener<K, N, V> {
  private final Storage storage;
  private final KnownState<K, N, V> known;
  private final StateContext context;
  private final Semantics semantics;
  private final StateUser user;
  private final Sharing sharing;
  private final TtlTimeProvider clock;

  StateOpener(
      StateContext context, KnownState<K, N, V> known, StateUser user, TtlTimeProvider clock) {
    this.storage = context.storage;
    this.known = known;
    this.context = context;
    this.semantics = context.scope.semantics;
    this.user = user;
    this.sharing = user.sharing(semantics, known.metaInfo.getStateSerializer());
    this.clock = clock;
  }

  @SuppressWarnings("unchecked")
  TableState<K, N, V> open(TypeSerializer<K> keys, StateDescriptor<?, V> descriptor) {
    String name = descriptor.getName();
    GuardedCodec<Object> codec =
        new GuardedCodec<>(
            new KeyCodec(keys.duplicate(), known.metaInfo.getNamespaceSerializer(), semantics),
            ValueCodec.of(descriptor.getType(), known.metaInfo.getStateSerializer(), semantics),
            sharing,
            storage.tiers.failuresOf(name));
    TableContext<?> shared =
        new TableContext<>(storage.tiers, known.counters, known.equalKeys, codec);
    if (known.isMap()) {
      Maps maps = new Maps((TableContext<HeapMap>) shared);
      serve(maps.table, null, descriptor);
      return (TableState<K, N, V>) new SpillableMapState<>(maps, context);
    } else if (known.hasParts()) {
      Lists<Object> lists = new Lists<>((TableContext<List<Object>>) shared);
      serve(lists.table, lists, descriptor);
      return (TableState<K, N, V>) new SpillableListState<>(lists, context);
    }
    TableContext<V> single = (TableContext<V>) shared;
    StateTable<V> table = new StateTable<>(single, new SpilledObjects<>(single));
    serve(table, null, descriptor);
    return openSingle(table, descriptor);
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

  private void serve(
      StateTable<?> table, @Nullable Lists<?> lists, StateDescriptor<?, V> descriptor) {
    storage.tables.add(table);
    long ttlMs = sweptTtlMs(descriptor.getTtlConfig());
    if (user == StateUser.CHANGELOG_REPLAY) {
      known.replayed = table;
    } else if (ttlMs > 0) {
      storage.upkeep.ttl.add(table, lists, ttlMs, clock);
    }
  }

  /** Zero if the state has no TTL, or the job has turned cleaning in the background off. */
  private static long sweptTtlMs(StateTtlConfig ttl) {
    StateTtlConfig.CleanupStrategies cleanup = ttl.getCleanupStrategies();
    boolean swept =
        cleanup.inRocksdbCompactFilter() || cleanup.getIncrementalCleanupStrategy() != null;
    return ttl.isEnabled() && swept ? ttl.getTimeToLive().toMillis() : 0;
  }
}
