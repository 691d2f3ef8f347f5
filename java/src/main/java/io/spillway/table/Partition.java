package io.spillway.table;

import io.spillway.bridge.NativeStore;
import io.spillway.hot.HotTable;
import org.apache.flink.annotation.Internal;

/**
 * One state in one key group, across the tiers. One that has nothing on the heap may be dropped,
 * and then stands for whichever has taken its place.
 */
@Internal
public final class Partition {
  public final int id;

  private final Owner owner;
  private final HotTable hot;

  /**
   * How many of its stored collections have elements on the heap, which the store may lack so far.
   */
  private int holdings;

  /** How many of its entries are in the write-back cache. */
  private int cached;

  private boolean stored;
  private boolean dropped;

  /** Where its owner lists it. */
  int position;

  Partition(int id, HotTable hot, boolean stored, Owner owner) {
    this.id = id;
    this.hot = hot;
    this.stored = stored;
    this.owner = owner;
  }

  public int group() {
    return NativeStore.groupOf(id);
  }

  public HotTable hot() {
    return current().hot;
  }

  /** Whether the store may have entries of it. While it has none, no access crosses to Rust. */
  public boolean isStored() {
    return current().stored;
  }

  /** Takes the store's word on whether it has records of this partition. */
  public void setStored(boolean hasRecords) {
    Partition current = current();
    if (current.stored != (hasRecords || current.holdings > 0)) {
      current.stored = !current.stored;
      owner.noteStored(group(), current.stored);
    }
  }

  public boolean hasHoldings() {
    return current().holdings > 0;
  }

  public void addHoldings(int count) {
    current().holdings += count;
  }

  boolean hasCached() {
    return current().cached > 0;
  }

  void addCached(int count) {
    current().cached += count;
  }

  boolean isAllHot() {
    return !isStored() && !hasCached();
  }

  /** False if it has anything on the heap, or has been dropped before. */
  boolean drop() {
    if (dropped || hot.size() > 0 || cached > 0 || holdings > 0) {
      return false;
    }
    dropped = true;
    hot.close();
    return true;
  }

  private Partition current() {
    return dropped ? owner.get(group()) : this;
  }

  /** What has the partitions of a state. */
  interface Owner {
    Partition get(int group);

    void noteStored(int group, boolean isStored);
  }
}
