package io.spillway.snapshot;

/** How many bytes hot entries take in a snapshot for each byte of heap, as snapshots have found. */
final class Density {
  private double ratio = 0.25;
  private long sampledHeapBytes;

  synchronized long serializedBytesOf(long heapBytes) {
    return (long) (ratio * heapBytes);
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
