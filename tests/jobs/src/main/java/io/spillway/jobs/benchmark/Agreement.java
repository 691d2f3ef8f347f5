package io.spillway.jobs.benchmark;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Compares the checksums of runs that had the same input but got unequally far. */
final class Agreement {
  private Agreement() {}

  /**
   * Checks each run against the longest, as far as it got, and returns the number of records that
   * all of them have in common.
   *
   * @throws IllegalStateException if two runs differ, or if one has no checksum past the fill,
   *     during which there is nothing to read
   */
  static long check(List<long[]> runs, int keys) {
    long[] longest = runs.stream().max(Comparator.comparingInt(run -> run.length)).orElseThrow();
    long common = Long.MAX_VALUE;
    for (long[] run : runs) {
      int mismatch = Arrays.mismatch(run, 0, run.length, longest, 0, run.length);
      if (mismatch >= 0) {
        throw new IllegalStateException(
            "The runs read different values before record "
                + (mismatch + 1L) * CounterJob.RECORDS_PER_CHECKSUM);
      }
      common = Math.min(common, (long) run.length * CounterJob.RECORDS_PER_CHECKSUM);
    }
    if (common <= keys) {
      throw new IllegalStateException("A run was too short to compare; raise --timed-seconds");
    }
    return common;
  }
}
