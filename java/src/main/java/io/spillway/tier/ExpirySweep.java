package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.Head;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueKind;
import io.spillway.hot.Segment;
import io.spillway.hot.Stamps;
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
final class ExpirySweep<V> {
  private static final long MIN_PERIOD_MS = 100;

  private final Tiers tiers;
  private final StateTable<V> table;
  private final @Nullable Tidier tidier;
  private final long ttlMs;
  private final TtlTimeProvider clock;
  private long passStartMs = Long.MIN_VALUE / 2;

  /** The key group that the pass has reached, or the count of groups between passes. */
  private int group;

  private long nextHash;
  private final long[] coldCursor = new long[3];

  /** What this pass has removed so far, and what the last one did. */
  private long removedBytes;

  private long lastRemovedBytes;

  ExpirySweep(
      Tiers tiers,
      StateTable<V> table,
      long ttlMs,
      TtlTimeProvider clock,
      @Nullable Tidier tidier) {
    this.tiers = tiers;
    this.table = table;
    this.tidier = tidier;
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
    Partition partition = table.usedPartition(group);
    if (partition != null && nextHash < Segment.HASHES) {
      sweepHot(partition, dropExpired(cutoffMs));
    } else if (partition != null && partition.stored && coldCursor[0] >= 0) {
      sweepCold(partition, cutoffMs);
    } else {
      group++;
      nextHash = 0;
      coldCursor[0] = 0;
      if (group == tiers.groups()) {
        table.traffic.expiredBytes += removedBytes - lastRemovedBytes;
        lastRemovedBytes = removedBytes;
        removedBytes = 0;
      }
    }
    return true;
  }

  /** A shortened collection is a new one, since a snapshot or an iterator may hold the old. */
  @SuppressWarnings({"unchecked", "ReferenceEquality"})
  private void sweepHot(Partition partition, ValueCodec.ElementChange dropExpired) {
    Segment swept = partition.hot.segment((int) nextHash);
    nextHash = swept.endOfHashes((int) nextHash);
    List<Runnable> changes = new ArrayList<>();
    for (int slot = 0; slot < swept.slots(); slot++) {
      if (!swept.isOccupied(slot) || table.pins.covers(swept.hash(slot), swept.key(slot))) {
        continue;
      }
      V value = (V) swept.value(slot);
      V live = table.values.changeElements(value, dropExpired);
      if (live != value || value instanceof Head) {
        noteLoss(swept.bytes(slot), value, live);
        int hash = swept.hash(slot);
        Object key = swept.key(slot);
        Object namespace = swept.namespace(slot);
        changes.add(
            needsTidier(value)
                ? () -> tidy(key, namespace, dropExpired)
                : () -> table.transfers.replaceHot(partition, hash, key, namespace, live));
      }
    }
    // Removals move entries between slots, so they wait until all have been seen.
    changes.forEach(Runnable::run);
  }

  /** The ring may have newer versions of these records. They are written back later. */
  @SuppressWarnings("unchecked")
  private void sweepCold(Partition partition, long cutoffMs) {
    RecordBatch unsettled =
        new RecordBatch(
            tiers.store.expire(
                partition.id,
                table.values.kind.name(),
                !table.cold.indexesKeys(),
                cutoffMs,
                coldCursor));
    partition.stored = coldCursor[1] > 0;
    removedBytes += coldCursor[2];
    ValueCodec.ElementChange dropExpired = dropExpired(cutoffMs);
    // The tidier uses the ring, which may write over records of this batch, so it comes last.
    List<Runnable> tidying = new ArrayList<>();
    while (unsettled.next()) {
      RingEntry record = table.cold.decode(partition, unsettled);
      // An element is only looked at here. Whoever reads it next gets the job's object back.
      ReleasedObjects<V> released =
          needsTidier((V) requireNonNull(record.value)) ? null : table.released;
      if (released != null) {
        released.recall(record);
      }
      V value = (V) requireNonNull(record.value);
      V live = table.values.changeElements(value, dropExpired);
      noteLoss(unsettled.keyLength() + unsettled.valueLength(), value, live);
      if (needsTidier(value)) {
        tidying.add(() -> tidy(record.key, record.namespace, dropExpired));
      } else if (live == null) {
        table.cold.delete(record);
      } else {
        table.cold.write(record, live, Stamps.NONE);
        if (released != null && record.recalled) {
          record.value = live;
          released.keepTracking(record);
        }
      }
    }
    tidying.forEach(Runnable::run);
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

  private boolean needsTidier(V value) {
    return value instanceof Head || table.values.kind == ValueKind.ELEMENT;
  }

  private void tidy(Object key, Object namespace, ValueCodec.ElementChange dropExpired) {
    requireNonNull(tidier).tidy(group, key, namespace, dropExpired);
  }

  /** RocksDB's savepoints have nulls in place of expired map values. */
  private static ValueCodec.ElementChange dropExpired(long cutoffMs) {
    return element ->
        element instanceof TtlValue && ((TtlValue<?>) element).getLastAccessTimestamp() > cutoffMs
            ? element
            : null;
  }
}
