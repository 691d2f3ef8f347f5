package io.spillway.size;

import java.util.function.LongSupplier;

/**
 * Keeps routine samples from taking more than about a hundredth of the time. Skipping one is safe,
 * because a thread can allocate only a few megabytes in the time that must have passed.
 */
final class SampleRateLimiter {
  private static final long GAP_NANOS = 500_000;

  private final LongSupplier nanos;
  private long lastNanos;

  SampleRateLimiter(LongSupplier nanos) {
    this.nanos = nanos;
    lastNanos = nanos.getAsLong() - GAP_NANOS;
  }

  /** True if a sample may be taken now. */
  boolean isOver() {
    long nowNanos = nanos.getAsLong();
    if (nowNanos - lastNanos < GAP_NANOS) {
      return false;
    }
    lastNanos = nowNanos;
    return true;
  }
}
