package io.spillway.table;

import io.spillway.hot.Layout;
import io.spillway.retention.ReleasedObjects;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What a {@link StateTable} shares with its {@link SpilledValues}. */
@Internal
public final class TableContext<V> {
  public final Tiers tiers;
  public final AccessCounters counters;
  public final GuardedCodec<V> codec;
  public final StoredKeys keys;
  public final EntryWeigher<V> weigher;
  public final Prefetcher prefetcher;

  /** Null unless the job can change objects in place, and has such changes kept. */
  public final @Nullable ReleasedObjects released;

  final Layout layout;
  final Partitions partitions;

  public TableContext(
      Tiers tiers, AccessCounters counters, EqualKeyIndex equalKeys, GuardedCodec<V> codec) {
    this.tiers = tiers;
    this.counters = counters;
    this.codec = codec;
    keys = new StoredKeys(codec, equalKeys);
    layout =
        new Layout(
            codec.keys.keys.serializer, codec.keys.namespaces.serializer, codec.values.serializer);
    boolean changesWhenExposed =
        codec.sharing == Sharing.SHARED && codec.values.changesWhenExposed();
    partitions = new Partitions(tiers, counters.state, layout);
    prefetcher = new Prefetcher(tiers, partitions, codec);
    weigher =
        new EntryWeigher<>(tiers, counters.state, codec, layout, partitions, changesWhenExposed);
    released =
        changesWhenExposed
            ? new ReleasedObjects(
                tiers.releases, codec.failures, codec.values.elementSerializer, tiers.newRandom())
            : null;
    if (released != null && !tiers.evicts) {
      // That mode is the cure for a job whose objects were trusted wrongly.
      released.distrust();
    }
  }
}
