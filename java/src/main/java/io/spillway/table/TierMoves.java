package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueKind;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import io.spillway.hot.Stamps;
import java.util.ArrayList;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Moves single entries of one state between its hot tables, the write-back cache and the store,
 * under the lock of {@link Tiers}. An entry leaves a tier only once it is safe in another.
 */
@Internal
public final class TierMoves<V> implements Entry.Owner, Spillable {
  private final Tiers tiers;
  private final int state;
  private final GuardedCodec<V> codec;
  private final StoredKeys keys;
  private final EntryWeigher<V> weigher;
  private final Partitions partitions;
  private final SpilledValues<V> spilled;
  private final @Nullable ReleasedEntries<V> released;
  private final @Nullable ResidentChanges resident;

  /** The key group that loading has reached. */
  private int loadedGroup;

  TierMoves(
      TableContext<V> context,
      SpilledValues<V> spilled,
      @Nullable ReleasedEntries<V> released,
      @Nullable ResidentChanges resident) {
    tiers = context.tiers;
    state = context.counters.state;
    codec = context.codec;
    keys = context.keys;
    weigher = context.weigher;
    partitions = context.partitions;
    this.spilled = spilled;
    this.released = released;
    this.resident = resident;
  }

  @Override
  public long evictableBytes() {
    boolean hasEntries = partitions.account.entries() > 0 && allowsEviction();
    return hasEntries || partitions.hasAnyToDrop() ? partitions.account.bytes() : 0;
  }

  @Override
  public long places() {
    return partitions.account.slots();
  }

  @Override
  public int evictSome() {
    return partitions.sweep(this::evictorOf);
  }

  /** The write-back cache must be empty. */
  @Override
  public long loadSome(long maxBytes, BooleanSupplier stop) {
    int group = partitions.nextStored(loadedGroup);
    loadedGroup = Math.max(0, group);
    if (group < 0) {
      return -1;
    }
    Partition partition = partitions.get(group);
    long bytes = 0;
    for (RecordBatch batch = spilled.loadable(partition); batch.next(); ) {
      Entry entry = spilled.decode(partition, batch);
      if (entry.oversize) {
        break;
      }
      load(entry);
      tiers.reweigher.checkIfDue();
      bytes += batch.keyLength() + Math.max(batch.valueLength(), entry.bytes);
      if (bytes >= maxBytes || stop.getAsBoolean()) {
        break;
      }
    }
    loadedGroup += bytes == 0 ? 1 : 0;
    return bytes;
  }

  /** Moves out the maps that the heap no longer has room to spare for. */
  void evictLargeMaps() {
    long maxBytes = tiers.maxBytesOf(codec.values.kind);
    if (codec.values.kind == ValueKind.MAP && weigher.takeAnyLargerThan(maxBytes)) {
      for (Partition partition : new ArrayList<>(partitions.existing())) {
        partition
            .hot()
            .evictLargerThan(
                tiers.maxCollectionBytes(),
                (segment, slot) -> {
                  weigher.noteSize(segment.bytes(slot) > maxBytes ? 0 : segment.bytes(slot));
                  return segment.bytes(slot) > maxBytes && evict(partition, segment, slot);
                });
      }
    }
  }

  /** Gives a hot entry a value that shares objects with its old one, or removes it for null. */
  public void replaceHot(
      Partition partition, int hash, Object key, Object namespace, @Nullable V value) {
    HotTable hot = partition.hot();
    Segment segment = hot.writable(hot.segment(hash), hash);
    int slot = segment.find(hash, key, namespace);
    if (value == null) {
      deleteHot(partition, segment, slot);
    } else {
      hot.setValue(segment, slot, value);
      hot.touch(segment, slot);
      hot.setBytes(segment, slot, weigher.estimate(key, namespace, value, segment.bytes(slot)));
    }
    tiers.noteMove();
  }

  /**
   * Whether the job may have objects of a spilled entry's, which is therefore to be used as one.
   */
  public boolean isReleased(Entry entry) {
    return released != null
        && released.has(entry.partition, entry.hash, entry.key, entry.namespace);
  }

  /** Changes the elements of such an entry in the store, and returns the bytes that it has lost. */
  @SuppressWarnings("unchecked")
  public long changeReleased(Entry wanted, ValueCodec.ElementChange change) {
    Entry entry = spilled.read(wanted, false, true);
    requireNonNull(released).recall(entry);
    V value = (V) entry.value;
    V left = value == null ? null : codec.values.changeElements(value, change);
    if (left == null) {
      spilled.delete(entry);
    } else {
      spilled.write(entry, left, Stamps.NONE);
      entry.value = left;
      released.keepTracking(entry);
    }
    return (value == null ? 0 : codec.estimateBytes(value))
        - (left == null ? 0 : codec.estimateBytes(left));
  }

  /** Takes a batch of keys whose records the store has removed by itself. */
  public void noteExpired(Partition partition, RecordBatch removed) {
    while ((keys.isIndexed() || (released != null && !released.isEmpty())) && removed.next()) {
      Entry entry = keys.decode(partition, removed.copyKey());
      keys.remove(entry);
      if (released != null) {
        released.forget(entry);
      }
    }
  }

  @Override
  public boolean retire(Entry entry) {
    boolean hasRoom = tiers.hasRoom();
    if (!hasRoom && entry.value != null && weigher.isRecent(entry.hash)) {
      return false;
    } else if (hasRoom || (entry.value != null && weigher.isPinnedForRecord(entry.hash))) {
      admit(entry, 0);
    } else {
      writeBack(entry);
      if (released != null && entry.value != null && (entry.dirty || entry.recalled)) {
        released.release(entry, false);
      }
      tiers.cache.remove(entry);
      tiers.noteMove();
    }
    return true;
  }

  @Override
  @SuppressWarnings("unchecked")
  public void writeBack(Entry entry) {
    int interrupted = tiers.store.activity.interruptFor(state);
    if ((entry.dirty || entry.recalled) && entry.value != null) {
      int stamp = entry.maybeStored ? Stamps.NONE : tiers.stamps.born();
      entry.maybeStored = true;
      spilled.write(entry, (V) entry.value, stamp);
    } else if (entry.dirty && entry.maybeStored) {
      entry.readBytes = null;
      spilled.delete(entry);
    }
    tiers.store.activity.resume(interrupted);
  }

  @Override
  public void admit(Entry entry, long growthBytes) {
    moveToHot(entry, growthBytes);
    tiers.cache.remove(entry);
  }

  /** Takes an entry that has just been read from the store, and is not in the cache. */
  void load(Entry entry) {
    if (released != null && !entry.oversize) {
      released.recall(entry);
    }
    moveToHot(entry, 0);
  }

  void deleteHot(Partition partition, Segment segment, int slot) {
    logTombstone(partition, segment, slot);
    partition.hot().remove(segment, slot);
  }

  /** Writes a hot entry to the store, unless the job may still be changing it. */
  @SuppressWarnings("unchecked")
  private boolean evict(Partition partition, Segment segment, int slot) {
    if (weigher.isPinned(segment.hash(slot)) || !allowsEviction()) {
      return false;
    }
    V value = (V) segment.value(slot);
    if (codec.values.isEmpty(value)) {
      logTombstone(partition, segment, slot);
    } else if (codec.values.kind == ValueKind.MAP
        && segment.bytes(slot) > tiers.maxCollectionBytes()) {
      logTombstone(partition, segment, slot);
      Entry entry =
          keys.entry(partition, segment.hash(slot), segment.key(slot), segment.namespace(slot));
      spilled.writeOversize(entry, value, segment.bytes(slot));
    } else {
      Entry entry =
          keys.entry(partition, segment.hash(slot), segment.key(slot), segment.namespace(slot));
      spilled.write(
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
    tiers.noteMove();
    return true;
  }

  private boolean allowsEviction() {
    return released == null || released.objects.allowsEviction();
  }

  private void logTombstone(Partition partition, Segment segment, int slot) {
    int stamp = segment.stamp(slot);
    if (tiers.needsTombstone(stamp)) {
      tiers.logTombstone(
          partition.id, codec.serializeKey(segment.key(slot), segment.namespace(slot)), stamp);
    }
  }

  @SuppressWarnings("unchecked")
  private void moveToHot(Entry entry, long growthBytes) {
    V value = (V) entry.value;
    if (value == null) {
      writeBack(entry);
      return;
    }
    long bytes = weigher.estimate(entry.key, entry.namespace, value, entry.bytes) + growthBytes;
    weigher.noteTouch(entry.partition, entry.hash, value);
    int stamp = entry.maybeStored ? spilled.take(entry) : Stamps.NONE;
    entry
        .partition
        .hot()
        .insert(
            entry.hash,
            entry.key,
            entry.namespace,
            value,
            bytes,
            entry.dirty || stamp == Stamps.NONE ? tiers.stamps.changed(stamp) : stamp);
  }

  private HotTable.Evictor evictorOf(Partition partition) {
    return (segment, slot) -> evict(partition, segment, slot);
  }
}
