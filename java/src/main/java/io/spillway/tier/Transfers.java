package io.spillway.tier;

import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.size.EntrySizer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Moves single entries of one state between its hot tables, the ring and the store, under the lock
 * of {@link Tiers}. An entry leaves a tier only once it is safe in another.
 */
final class Transfers<K, N, V> {
  private final Tiers tiers;
  private final ColdEntries<K, N, V> cold;
  private final EntrySizer sizer;

  /** Whether the job may still be changing the entry with a given hash. */
  private final IntPredicate isWatched;

  Transfers(Tiers tiers, ColdEntries<K, N, V> cold, EntrySizer sizer, IntPredicate isWatched) {
    this.tiers = tiers;
    this.cold = cold;
    this.sizer = sizer;
    this.isWatched = isWatched;
  }

  /** Writes a hot entry to the store, unless the job may still be changing it. */
  @SuppressWarnings("unchecked")
  boolean evict(Partition partition, Segment segment, int slot) {
    if (isWatched.test(segment.hash(slot))) {
      return false;
    }
    cold.write(
        partition,
        cold.keyBytes((K) segment.key(slot), (N) segment.namespace(slot)),
        (V) segment.value(slot));
    tiers.moves++;
    return true;
  }

  /** Moves the batch's current record to the hot table. The ring must be empty. */
  void load(Partition partition, RecordBatch record) {
    moveToHot(cold.decode(partition, record));
  }

  /** Takes an entry out of the ring, to the hot table if that has room. False if it must stay. */
  boolean retire(RingEntry entry) {
    if (tiers.hasRoom()) {
      admit(entry);
    } else if (entry.value != null && isWatched.test(entry.hash)) {
      return false;
    } else {
      writeBack(entry);
      tiers.ring.remove(entry);
      tiers.moves++;
    }
    return true;
  }

  /** Moves an entry from the ring to the hot table. */
  void admit(RingEntry entry) {
    moveToHot(entry);
    tiers.ring.remove(entry);
  }

  /** The entry stays dirty, since the job may still hold its value. */
  @SuppressWarnings("unchecked")
  void writeBack(RingEntry entry) {
    if (entry.dirty && entry.value != null) {
      entry.maybeStored = true;
      cold.write(entry.partition, entry.keyBytes, (V) entry.value);
    } else if (entry.dirty && entry.maybeStored) {
      cold.delete(entry.partition, entry.keyBytes);
    }
  }

  /** Gives a hot entry a value that shares objects with its old one, or removes it for null. */
  void replaceHot(HotTable hot, int hash, Object key, Object namespace, @Nullable V value) {
    Segment segment = hot.writable(hot.segment(hash), hash);
    int slot = segment.find(hash, key, namespace);
    if (value == null) {
      hot.remove(segment, slot);
    } else {
      hot.setValue(segment, slot, value);
      hot.setBytes(segment, slot, sizer.estimate(key, namespace, value, segment.bytes(slot)));
    }
    tiers.moves++;
  }

  private void moveToHot(RingEntry entry) {
    if (entry.maybeStored) {
      // Should the removal fail half-way, the ring's copy is written back and nothing is lost.
      entry.dirty = true;
      cold.delete(entry.partition, entry.keyBytes);
    }
    Object value = entry.value;
    if (value != null) {
      entry.partition.hot.insert(
          entry.hash,
          entry.key,
          entry.namespace,
          value,
          sizer.estimate(entry.key, entry.namespace, value, 0));
    }
  }
}
