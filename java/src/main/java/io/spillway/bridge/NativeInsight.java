package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * The surveys, the sample of keys and the census of one {@link NativeStore}, under the same lock.
 * {@code rust/jni/src/insight.rs} describes the arrays.
 */
@Internal
public final class NativeInsight {
  private final NativeStore owner;

  public NativeInsight(NativeStore owner) {
    this.owner = owner;
  }

  public byte[] survey(String[] names, long[] counts, long freeDiskBytes) {
    return owner.call(store -> Native.survey(store, names, counts, freeDiskBytes));
  }

  /** The state's hottest keys, or else its largest. */
  public byte[] rankedKeys(int state, boolean byUse) {
    return owner.call(store -> Native.rankedKeys(store, state, byUse));
  }

  /** Takes a key that stands for so many accesses, and says after how many the next one is due. */
  public int sampleKey(int state, DataOutputSerializer key, int accesses) {
    return owner.call(store -> Native.sampleKey(store, state, owner.send(key), accesses));
  }

  /** The partitions to count, in order. */
  public long[] planCensus(long[] sizes) {
    return owner.call(store -> Native.planCensus(store, sizes));
  }

  /** Returns the size up to which other entries need not be counted. */
  public long countEntry(DataOutputSerializer key, long bytes) {
    return owner.call(store -> Native.countEntry(store, owner.send(key), bytes));
  }

  /** Counts the records of one extent, and returns the next or -1. */
  public int countStored(int partition, int fromExtent, boolean areParts, boolean hasHeads) {
    return owner.call(
        store -> Native.countStored(store, partition, fromExtent, areParts, hasHeads));
  }

  public void finishCount(int partition) {
    owner.run(store -> Native.finishCount(store, partition));
  }
}
