package io.spillway.upkeep;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.collection.Lists;
import io.spillway.hot.Segment;
import io.spillway.table.Partition;
import io.spillway.table.StateTable;
import io.spillway.table.Tiers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/**
 * Removes one state's expired entries from both tiers, whether or not they are read again.
 *
 * <p>A pass over the whole state starts every quarter of the TTL. So an entry is looked at about
 * four times in its life, however long that is. Used under the lock of {@link Tiers}.
 */
final class TtlSweep<V> {
  private static final long MIN_PERIOD_MS = 100;

  private final Tiers tiers;
  private final StateTable<V> table;
  private final @Nullable Lists<?> lists;
  private final long ttlMs;
  private final TtlTimeProvider clock;
  private long passStartMs = Long.MIN_VALUE / 2;

  /** The key group that the pass has reached, or the count of groups between passes. */
  private int group;

  private long nextHash;
  private final long[] coldCursor = new long[3];

  /** The keys of stored lists in that group that begin with expired elements. */
  private final ArrayDeque<byte[]> staleLists = new ArrayDeque<>();

  /** What this pass has removed so far. */
  private long removedBytes;

  TtlSweep(
      Tiers tiers,
      StateTable<V> table,
      @Nullable Lists<?> lists,
      long ttlMs,
      TtlTimeProvider clock) {
    this.tiers = tiers;
    this.table = table;
    this.lists = lists;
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
    long cutoffMs = passStartMs - ttlMs;
    Partition partition = table.partitions.find(group);
    if (partition != null && nextHash < Segment.HASHES) {
      sweepHot(partition, dropExpired(cutoffMs));
    } else if (partition != null && !staleLists.isEmpty()) {
      long bytes =
          requireNonNull(lists)
              .dropExpired(partition, staleLists.getFirst(), dropExpired(cutoffMs));
      removedBytes += bytes;
      if (bytes == 0) {
        staleLists.removeFirst();
      }
    } else if (partition != null && partition.isStored() && coldCursor[0] >= 0) {
      sweepCold(partition, cutoffMs);
    } else {
      group++;
      nextHash = 0;
      coldCursor[0] = 0;
      if (group == tiers.groups()) {
        table.counters.expiredBytes = removedBytes;
        removedBytes = 0;
      }
    }
    return true;
  }

  /** A shortened collection is a new one, since a snapshot or an iterator may hold the old. */
  @SuppressWarnings({"unchecked", "ReferenceEquality"})
  private void sweepHot(Partition partition, ValueCodec.ElementChange dropExpired) {
    Segment swept = partition.hot().segment((int) nextHash);
    nextHash = swept.endOfHashes((int) nextHash);
    List<Runnable> changes = new ArrayList<>();
    for (int slot = 0; slot < swept.slots(); slot++) {
      if (!swept.isOccupied(slot) || table.weigher.isPinned(swept.hash(slot))) {
        continue;
      }
      V value = (V) swept.value(slot);
      V live = table.codec.values.changeElements(value, dropExpired);
      if (live != value) {

        int hash = swept.hash(slot);
        Object key = swept.key(slot);
        Object namespace = swept.namespace(slot);
        // The slot has the size from before the last addition.
        noteLoss(table.weigher.estimate(key, namespace, value, swept.bytes(slot)), value, live);
        changes.add(() -> table.moves.replaceHot(partition, hash, key, namespace, live));
      }
    }
    // Removals move entries between slots, so they wait until all have been seen.
    changes.forEach(Runnable::run);
  }

  /** The write-back cache may have newer versions of these records. They are written back later. */
  private void sweepCold(Partition partition, long cutoffMs) {
    RecordBatch keys = new RecordBatch(tiers.store.expire(partition.id, cutoffMs, coldCursor));
    partition.setStored(coldCursor[1] > 0);
    removedBytes += coldCursor[2];
    keys.next();
    table.moves.noteExpired(partition, new RecordBatch(keys.copyKey()));
    for (RecordBatch stale = new RecordBatch(keys.copyValue()); stale.next(); ) {
      staleLists.add(stale.copyKey());
    }
  }

  /** A collection's elements are taken to be of one size. */
  private void noteLoss(long bytes, V value, @Nullable V live) {
    int elements = Math.max(1, elementsOf(value));
    removedBytes += live == null ? bytes : bytes * (elements - elementsOf(live)) / elements;
  }

  private static int elementsOf(Object value) {
    if (value instanceof Map) {
      return ((Map<?, ?>) value).size();
    }
    return value instanceof List ? ((List<?>) value).size() : 1;
  }

  /** RocksDB's savepoints have nulls in place of expired map values. */
  private static ValueCodec.ElementChange dropExpired(long cutoffMs) {
    return element ->
        element instanceof TtlValue && ((TtlValue<?>) element).getLastAccessTimestamp() > cutoffMs
            ? element
            : null;
  }
}
