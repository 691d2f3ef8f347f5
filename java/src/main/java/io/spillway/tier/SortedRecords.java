package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A timer queue's place in the tiers: an ordered set of keys in the store, and heap to book. */
@Internal
public final class SortedRecords {
  /** The set's state number. */
  public final int state;

  private final Tiers tiers;
  private long size;

  SortedRecords(Tiers tiers, int state) {
    this.tiers = tiers;
    this.state = state;
  }

  public long size() {
    return size;
  }

  /** Adds the bytes in {@code key}, unless they are there. */
  public void add(int group, DataOutputSerializer key) {
    synchronized (tiers) {
      size += tiers.store.insertSorted(NativeStore.partition(state, group), key) ? 1 : 0;
    }
  }

  public void remove(DataOutputSerializer key) {
    synchronized (tiers) {
      size -= tiers.store.removeSorted(NativeStore.partition(state, 0), key) ? 1 : 0;
    }
  }

  /** Removes the first few keys, and returns them in order as a batch. */
  public byte[] takeFirst() {
    byte[] records;
    synchronized (tiers) {
      records = tiers.store.takeFirstSorted(state);
    }
    for (RecordBatch batch = new RecordBatch(records); batch.next(); ) {
      size--;
    }
    return records;
  }

  /** The keys as they are now, by key group. */
  public FrozenView freeze() {
    return tiers.freezeKeys(List.of(state));
  }

  /** Must precede each change that may add to the heap. Any state may move during the call. */
  public void beforeAccess() {
    tiers.beforeAccess();
  }

  public boolean heapHasRoom() {
    return tiers.hasRoom();
  }

  public void bookHeap(long deltaBytes) {
    tiers.ledger.add(deltaBytes);
  }

  public long heapBytesOf(Object element) {
    return tiers.objectSizer.sizeOf(element);
  }
}
