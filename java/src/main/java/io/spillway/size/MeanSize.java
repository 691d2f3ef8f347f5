package io.spillway.size;

/**
 * The mean size of the things in recent samples. A sample counts by how many it has, since every
 * collection starts out empty or tiny, and then says little about the size of an element.
 */
final class MeanSize {
  /** What each new sample leaves of the earlier ones' weight. */
  private static final double DECAY = 0.875;

  private double weight;
  private double bytes;

  void add(long totalBytes, int count) {
    if (count > 0) {
      weight = DECAY * weight + count;
      bytes += (totalBytes - count * bytes) / weight;
    }
  }

  double bytes() {
    return bytes;
  }
}
