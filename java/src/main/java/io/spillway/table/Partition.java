package io.spillway.table;

import io.spillway.bridge.NativeStore;
import io.spillway.hot.HotTable;
import org.apache.flink.annotation.Internal;

/** One state in one key group, across the tiers. */
@Internal
public final class Partition {
  public final int id;
  public final HotTable hot;

  /**
   * How many of its stored collections have elements on the heap, which the store may lack so far.
   */
  public int holdings;

  /** How many of its entries are in the write-back cache. */
  int cached;

  long accesses;
  private boolean stored;

  Partition(int id, HotTable hot) {
    this.id = id;
    this.hot = hot;
  }

  public int group() {
    return NativeStore.groupOf(id);
  }

  /** Whether the store may have entries of it. While it has none, no access crosses to Rust. */
  public boolean isStored() {
    return stored;
  }

  /** Takes the store's word on whether it has records of this partition. */
  public void setStored(boolean hasRecords) {
    stored = hasRecords || holdings > 0;
  }

  boolean isAllHot() {
    return !stored && cached == 0;
  }
}
