package io.spillway.metrics;

import io.spillway.bridge.Activity;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/** Counts where the heap monitor's thread finds a task. The task's thread reads the counts. */
final class TimeSampler {
  private static final long[] NONE = new long[Activity.Part.values().length];

  private final Activity activity;
  private final Map<Integer, long[]> byState = new HashMap<>();
  private long samples;

  TimeSampler(Activity activity) {
    this.activity = activity;
  }

  @SuppressWarnings("EnumOrdinal")
  synchronized void sample() {
    samples++;
    activity.sample(
        (state, part) -> byState.computeIfAbsent(state, absent -> NONE.clone())[part.ordinal()]++);
  }

  /** All of them, whatever they found. */
  synchronized long samples() {
    return samples;
  }

  /** One count for each part. */
  synchronized LongStream samplesOf(int state) {
    return LongStream.of(byState.getOrDefault(state, NONE).clone());
  }
}
