package io.spillway.tier;

import java.util.ArrayDeque;

/** Gives the states that have a TTL their turns at sweeping. */
final class Expirer {
  private static final long IDLE_SLICE_NANOS = 4_000_000;
  private static final long MAX_SLICE_NANOS = 20_000_000;

  private final ArrayDeque<ExpirySweep<?>> sweeps = new ArrayDeque<>();
  private long lastSliceEndNanos = System.nanoTime();

  void add(ExpirySweep<?> sweep) {
    sweeps.add(sweep);
  }

  /**
   * While a pass is under way it gets a quarter of the thread, so that it keeps up with writes of
   * any size, and most of an idle one. Returns true if one is.
   */
  boolean runSlice(boolean idle) {
    if (sweeps.isEmpty()) {
      return false;
    }
    long startNanos = System.nanoTime();
    long sliceNanos =
        idle ? IDLE_SLICE_NANOS : Math.min((startNanos - lastSliceEndNanos) / 3, MAX_SLICE_NANOS);
    int resting = 0;
    do {
      ExpirySweep<?> sweep = sweeps.remove();
      sweeps.add(sweep);
      resting = sweep.step() ? 0 : resting + 1;
      lastSliceEndNanos = System.nanoTime();
    } while (resting < sweeps.size() && lastSliceEndNanos - startNanos < sliceNanos);
    return resting < sweeps.size();
  }
}
