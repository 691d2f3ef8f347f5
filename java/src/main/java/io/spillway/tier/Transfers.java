package io.spillway.tier;

import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.hot.Stamps;
import io.spillway.size.EntrySizer;
import org.jspecify.annotations.Nullable;

/**
 * Moves single entries of one state between its hot tables, the ring and the store, under the lock
 * of {@link Tiers}. An entry leaves a tier only once it is safe in another.
 */
final class Transfers<K, N, V> {
  private final Tiers tiers;
  private final ColdEntries<K, N, V> cold;
  private final EntrySizer sizer;

  private final TableWatch watch;

  Transfers(Tiers tiers, ColdEntries<K, N, V> cold, EntrySizer sizer, TableWatch watch) {
    this.tiers = tiers;
    this.cold = cold;
    this.sizer = sizer;
    this.watch = watch;
  }

  /** Writes a hot entry to the store, unless the job may still be changing it. */
  @SuppressWarnings("unchecked")
  boolean evict(Partition partition, Segment segment, int slot) {
    if (watch.covers(segment.hash(slot), segment.key(slot))) {
      return false;
    }
    V value = (V) segment.value(slot);
    if (cold.isEmpty(value)) {
      logDeletion(partition, segment, slot);
    } else {
      cold.write(
          partition,
          cold.keyBytes((K) segment.key(slot), (N) segment.namespace(slot)),
          value,
          segment.stamp(slot));
    }
    tiers.moves++;
    return true;
  }

  /** Moves the batch's current record to the hot table. The ring must be empty. */
  void load(Partition partition, RecordBatch record) {
    moveToHot(cold.decode(partition, record), 0);
  }

  /** Takes an entry out of the ring, to the hot table if that has room. False if it must stay. */
  boolean retire(RingEntry entry) {
    if (tiers.hasRoom()) {
      admit(entry, 0);
    } else if (entry.value != null && watch.covers(entry.hash, entry.key)) {
      return false;
    } else {
      writeBack(entry);
      tiers.ring.remove(entry);
      tiers.moves++;
    }
    return true;
  }

  /** Moves an entry from the ring to the hot table, where it counts as having grown so much. */
  void admit(RingEntry entry, long growthBytes) {
    moveToHot(entry, growthBytes);
    tiers.ring.remove(entry);
  }

  @SuppressWarnings("unchecked")
  void unpack(RingEntry entry) {
    if (entry.packed && entry.value != null) {
      entry.value = cold.unpack((V) entry.value);
      entry.packed = false;
    }
  }

  /** The entry stays dirty, since the job may still hold its value. */
  @SuppressWarnings("unchecked")
  void writeBack(RingEntry entry) {
    byte[] readBytes = entry.readBytes;
    entry.readBytes = null;
    if (entry.dirty && entry.value != null) {
      int stamp = entry.maybeStored ? Stamps.NONE : tiers.stamps.born();
      entry.maybeStored = true;
      cold.writeUnlessSame(entry.partition, entry.keyBytes, (V) entry.value, stamp, readBytes);
    } else if (entry.dirty && entry.maybeStored) {
      cold.delete(entry.partition, entry.keyBytes);
    }
  }

  /** Gives a hot entry a value that shares objects with its old one, or removes it for null. */
  void replaceHot(Partition partition, int hash, Object key, Object namespace, @Nullable V value) {
    HotTable hot = partition.hot;
    Segment segment = hot.writable(hot.segment(hash), hash);
    int slot = segment.find(hash, key, namespace);
    if (value == null) {
      deleteHot(partition, segment, slot);
    } else {
      hot.setValue(segment, slot, value);
      hot.touch(segment, slot);
      hot.setBytes(segment, slot, sizer.estimate(key, namespace, value, segment.bytes(slot)));
    }
    tiers.moves++;
  }

  void deleteHot(Partition partition, Segment segment, int slot) {
    logDeletion(partition, segment, slot);
    partition.hot.remove(segment, slot);
  }

  @SuppressWarnings("unchecked")
  private void logDeletion(Partition partition, Segment segment, int slot) {
    int stamp = segment.stamp(slot);
    if (tiers.changes.mustLogDeletion(stamp)) {
      tiers.changes.logDeletion(
          partition.id,
          cold.serializeKey((K) segment.key(slot), (N) segment.namespace(slot)),
          stamp);
    }
  }

  private void moveToHot(RingEntry entry, long growthBytes) {
    unpack(entry);
    Object value = entry.value;
    if (value == null) {
      writeBack(entry);
      return;
    }
    long bytes = sizer.estimate(entry.key, entry.namespace, value, 0) + growthBytes;
    int stamp = entry.maybeStored ? cold.take(entry.partition, entry.keyBytes) : Stamps.NONE;
    entry.partition.hot.insert(
        entry.hash,
        entry.key,
        entry.namespace,
        value,
        bytes,
        entry.dirty || stamp == Stamps.NONE ? tiers.stamps.changed(stamp) : stamp);
  }
}
