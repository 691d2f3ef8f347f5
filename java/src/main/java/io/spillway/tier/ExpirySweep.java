package io.spillway.tier;

import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/**
 * Removes one state's expired entries from both tiers, whether or not they are read again.
 *
 * <p>A pass over the whole state starts every quarter of the TTL. So an entry is looked at about
 * four times in its life, however long that is. Used under the lock of {@link Tiers}.
 */
final class ExpirySweep<K, N, V> {
  private static final long MIN_PERIOD_MS = 100;
  private static final long HASHES = 1L << 32;

  private final Tiers tiers;
  private final StateTable<K, N, V> table;
  private final StateDescriptor.Type type;
  private final long ttlMs;
  private final TtlTimeProvider clock;
  private long passStartMs = Long.MIN_VALUE / 2;

  /** The key group that the pass has reached, or the count of groups between passes. */
  private int group;

  private long nextHash;
  private final long[] coldCursor = new long[2];

  ExpirySweep(
      Tiers tiers,
      StateTable<K, N, V> table,
      StateDescriptor.Type type,
      long ttlMs,
      TtlTimeProvider clock) {
    this.tiers = tiers;
    this.table = table;
    this.type = type;
    this.ttlMs = ttlMs;
    this.clock = clock;
    this.group = tiers.groups();
  }

  /** Sweeps one segment or one extent. False if no pass is due. */
  boolean step() {
    long nowMs = clock.currentTimestamp();
    if (group == tiers.groups()) {
      // A clock that was set back must not stop the sweeping.
      if (Math.abs(nowMs - passStartMs) < Math.max(ttlMs / 4, MIN_PERIOD_MS)) {
        return false;
      }
      passStartMs = nowMs;
      group = 0;
    }
    long cutoffMs = nowMs - ttlMs;
    Partition partition = table.usedPartition(group);
    if (partition != null && nextHash < HASHES) {
      sweepHot(partition, value -> !isExpired(value, cutoffMs));
    } else if (partition != null && partition.stored && coldCursor[0] >= 0) {
      sweepCold(partition, cutoffMs);
    } else {
      group++;
      nextHash = 0;
      coldCursor[0] = 0;
    }
    return true;
  }

  /** A shortened collection is a new one, since a snapshot or an iterator may hold the old. */
  @SuppressWarnings({"unchecked", "ReferenceEquality"})
  private void sweepHot(Partition partition, Predicate<Object> isLive) {
    HotTable hot = partition.hot;
    Segment swept = hot.segment((int) nextHash);
    nextHash = swept.endOfHashes((int) nextHash);
    List<Runnable> changes = new ArrayList<>();
    for (int slot = 0; slot < swept.slots(); slot++) {
      if (swept.isOccupied(slot) && !table.isWatched(swept.hash(slot))) {
        V value = (V) swept.value(slot);
        V live = table.values.retainElements(value, isLive);
        if (live != value) {
          int hash = swept.hash(slot);
          Object key = swept.key(slot);
          Object namespace = swept.namespace(slot);
          changes.add(() -> table.transfers.replaceHot(hot, hash, key, namespace, live));
        }
      }
    }
    // Removals move entries between slots, so they wait until all have been seen.
    changes.forEach(Runnable::run);
  }

  /** The ring may have newer versions of these records. They are written back later. */
  private void sweepCold(Partition partition, long cutoffMs) {
    RecordBatch lists =
        new RecordBatch(tiers.store.expire(partition.id, type.name(), cutoffMs, coldCursor));
    partition.stored = coldCursor[1] > 0;
    while (lists.next()) {
      table.cold.retain(partition, lists, value -> !isExpired(value, cutoffMs));
    }
  }

  /** RocksDB's savepoints have nulls in place of expired map values. */
  private static boolean isExpired(@Nullable Object element, long cutoffMs) {
    return element == null || ((TtlValue<?>) element).getLastAccessTimestamp() <= cutoffMs;
  }
}
