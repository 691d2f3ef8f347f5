package io.spillway.size;

/**
 * Keeps routine samples from taking more than about a hundredth of the time. Skipping one is safe,
 * because a thread can allocate only a few megabytes in the time that must have passed.
 */
final class Breather {
  private static final long GAP_NANOS = 500_000;

  private long lastNanos = System.nanoTime() - GAP_NANOS;

  /** True if a sample may be taken now. */
  boolean isOver() {
    long nowNanos = System.nanoTime();
    if (nowNanos - lastNanos < GAP_NANOS) {
      return false;
    }
    lastNanos = nowNanos;
    return true;
  }
}
