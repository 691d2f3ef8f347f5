package io.spillway.benchmark.runner;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.HdrHistogram.Histogram;

/** Reads the meters of all source subtasks as one. */
final class Dials {
  // Flink serializes a source on the way to its task, so the two sides can only meet in a static.
  static final Dials OF_THIS_JVM = new Dials();

  /** Timing a record takes about 100 ns, so at this rate it takes half a percent of a task. */
  private static final double TIMED_RECORDS_PER_SECOND = 50_000;

  private final List<Dial> dials = new CopyOnWriteArrayList<>();

  Dial add() {
    Dial dial = new Dial();
    dials.add(dial);
    return dial;
  }

  /** Tells whether at least {@code subtasks} have started, and all have come this far. */
  boolean reached(int subtasks, long steps) {
    return dials.size() >= subtasks && dials.stream().allMatch(dial -> dial.steps.get() >= steps);
  }

  long records() {
    return dials.stream().mapToLong(dial -> dial.records.get()).sum();
  }

  /** Makes timing take the same share of the time on a fast backend as on a slow one. */
  void adaptTo(double recordsPerSecond) {
    int stride = (int) Math.ceil(recordsPerSecond / dials.size() / TIMED_RECORDS_PER_SECOND);
    dials.forEach(dial -> dial.setStride(Math.max(1, stride)));
  }

  /** Returns the times of the single records since the last call. */
  Histogram takeRecordNanos() {
    Histogram all = new Histogram(Dial.SIGNIFICANT_DIGITS);
    dials.forEach(dial -> all.add(dial.recordNanos.getIntervalHistogram()));
    return all;
  }

  /** Returns the longest stretch since the last call, which may be one that has not ended. */
  long takeLongestNanos(long now) {
    return dials.stream()
        .mapToLong(
            dial -> Math.max(now - dial.movedAtNanos.get(), dial.longestNanos.getThenReset()))
        .max()
        .orElse(0);
  }
}
