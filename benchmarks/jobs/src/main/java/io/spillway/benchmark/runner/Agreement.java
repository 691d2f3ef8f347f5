package io.spillway.benchmark.runner;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares the checksums of runs that had the same input but got unequally far. */
final class Agreement {
  private Agreement() {}

  /**
   * Checks each run against the longest, as far as it got, and returns the number of values that
   * all of them have in common.
   *
   * @throws IllegalStateException if two runs differ, or if one has nothing to compare
   */
  static long check(List<Run> runs) {
    Set<String> series =
        runs.stream().flatMap(run -> run.checksums.keySet().stream()).collect(Collectors.toSet());
    if (series.isEmpty()) {
      throw new IllegalStateException("The workload has no checksum");
    }
    return series.stream().mapToLong(name -> check(runs, name)).sum();
  }

  private static long check(List<Run> runs, String series) {
    Run longest =
        runs.stream().max(Comparator.comparingInt(run -> marks(run, series).size())).orElseThrow();
    int common = Integer.MAX_VALUE;
    for (Run run : runs) {
      List<String> marks = marks(run, series);
      if (marks.isEmpty()) {
        throw new IllegalStateException("A run of " + run.contender + " was too short to compare");
      }
      for (int i = 0; i < marks.size(); i++) {
        if (!marks.get(i).equals(marks(longest, series).get(i))) {
          throw new IllegalStateException(
              String.format(
                  "Runs of %s and %s differ within the first %d values of '%s'",
                  run.contender, longest.contender, 1L << i, series));
        }
      }
      common = Math.min(common, marks.size());
    }
    return 1L << (common - 1);
  }

  private static List<String> marks(Run run, String series) {
    return run.checksums.getOrDefault(series, List.of());
  }
}
