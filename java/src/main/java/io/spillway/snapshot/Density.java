package io.spillway.snapshot;

import io.spillway.hot.HotTable;

/** How many bytes hot entries take in a snapshot for each byte of heap, as snapshots have found. */
final class Density {
  /** What an entry counts as beside its objects. Unboxed numbers have none. */
  static final int SLOT_BYTES = 24;

  private double ratio = 0.25;
  private long sampledHeapBytes;

  synchronized long serializedBytesOf(HotTable table) {
    return (long) Math.ceil(ratio * (table.entryBytes() + (long) SLOT_BYTES * table.size()));
  }

  /** Changed entries may be unusual ones, so they count only for want of a better sample. */
  synchronized void learn(Sample sample, boolean ofAllEntries) {
    if (sample.heapBytes > (ofAllEntries ? 0 : sampledHeapBytes)) {
      sampledHeapBytes = sample.heapBytes;
      ratio = (double) sample.serializedBytes / sample.heapBytes;
    }
  }

  /** What one snapshot has serialized. */
  static final class Sample {
    long heapBytes;
    long serializedBytes;
  }
}
