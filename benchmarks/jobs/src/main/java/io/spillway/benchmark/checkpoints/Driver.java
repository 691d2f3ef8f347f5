package io.spillway.benchmark.checkpoints;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** Steers the {@link DrivenSource} in this JVM, whose subtasks all walk the same positions. */
final class Driver {
  private static final int MAX_SUBTASKS = 2;

  /** Keeps the subtasks' counters in different cache lines. */
  private static final int STRIDE = 16;

  private static final AtomicLongArray POSITIONS = new AtomicLongArray(MAX_SUBTASKS * STRIDE);
  private static volatile long limit;

  private Driver() {}

  /** Lets the source emit the positions before {@code end}. */
  static void allow(long end) {
    limit = end;
  }

  static boolean admits(long position) {
    return position < limit;
  }

  static void advanced(int subtask, long position) {
    POSITIONS.lazySet(subtask * STRIDE, position);
  }

  static boolean allHaveBegun(int subtasks) {
    return IntStream.range(0, subtasks).allMatch(subtask -> POSITIONS.get(subtask * STRIDE) > 0);
  }

  /** How many positions the subtasks have passed, on average. */
  static long progress(int subtasks) {
    return IntStream.range(0, subtasks).mapToLong(subtask -> POSITIONS.get(subtask * STRIDE)).sum()
        / subtasks;
  }
}
