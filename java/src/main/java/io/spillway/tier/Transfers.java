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
final class Transfers<V> {
  private final Tiers tiers;
  private final ColdEntries<V> cold;
  private final EntrySizer sizer;

  private final TablePins pins;
  private final @Nullable ReleasedObjects<V> released;
  private final @Nullable ResidentChanges<V> resident;

  Transfers(
      Tiers tiers,
      ColdEntries<V> cold,
      EntrySizer sizer,
      TablePins pins,
      @Nullable ReleasedObjects<V> released,
      @Nullable ResidentChanges<V> resident) {
    this.released = released;
    this.resident = resident;
    this.tiers = tiers;
    this.cold = cold;
    this.sizer = sizer;
    this.pins = pins;
  }

  /** Writes a hot entry to the store, unless the job may still be changing it. */
  @SuppressWarnings("unchecked")
  boolean evict(Partition partition, Segment segment, int slot) {
    if (pins.covers(segment.hash(slot), segment.key(slot))
        || (released != null && !released.allowsEviction())) {
      return false;
    }
    V value = (V) segment.value(slot);
    if (cold.isEmpty(value)) {
      logDeletion(partition, segment, slot);
    } else {
      RingEntry entry =
          cold.entry(partition, segment.hash(slot), segment.key(slot), segment.namespace(slot));
      cold.write(
          entry,
          value,
          resident == null
              ? segment.stamp(slot)
              : resident.stampForEviction(partition, segment, slot));
      if (released != null) {
        entry.value = value;
        entry.bytes = segment.bytes(slot);
        entry.exposed = true;
        released.release(entry, true);
      }
    }
    tiers.moves++;
    return true;
  }

  /** Moves the batch's current record to the hot table. The ring must be empty. */
  void load(Partition partition, RecordBatch record) {
    RingEntry entry = cold.decode(partition, record);
    if (released != null) {
      released.recall(entry);
    }
    moveToHot(entry, 0);
  }

  /**
   * Takes an entry out of the ring, to the hot table if it belongs there. False if it must stay.
   */
  boolean retire(RingEntry entry) {
    boolean hasRoom = tiers.hasRoom();
    if (!hasRoom && entry.value != null && pins.isRecent(entry.hash, entry.key)) {
      return false;
    } else if (hasRoom || (entry.value != null && pins.isPinnedForRecord(entry.hash, entry.key))) {
      admit(entry, 0);
    } else {
      writeBack(entry);
      if (released != null && entry.value != null && (entry.dirty || entry.recalled)) {
        released.release(entry, false);
      }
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
    if ((entry.dirty || entry.recalled) && entry.value != null) {
      int stamp = entry.maybeStored ? Stamps.NONE : tiers.stamps.born();
      entry.maybeStored = true;
      cold.writeUnlessSame(entry, (V) entry.value, stamp, readBytes);
    } else if (entry.dirty && entry.maybeStored) {
      cold.delete(entry);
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

  private void logDeletion(Partition partition, Segment segment, int slot) {
    int stamp = segment.stamp(slot);
    if (tiers.changes.mustLogDeletion(stamp)) {
      tiers.changes.logDeletion(
          partition.id, cold.serializeKey(segment.key(slot), segment.namespace(slot)), stamp);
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
    int stamp = entry.maybeStored ? cold.take(entry) : Stamps.NONE;
    entry.partition.hot.insert(
        entry.hash,
        entry.key,
        entry.namespace,
        value,
        bytes,
        entry.dirty || stamp == Stamps.NONE ? tiers.stamps.changed(stamp) : stamp);
  }
}
