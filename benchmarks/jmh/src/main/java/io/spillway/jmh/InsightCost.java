package io.spillway.jmh;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.util.ListStatistics;

/**
 * Measures what key rankings and advice cost. That is less than two JVMs differ by, so a backend
 * with them and one without take turns in this one, a batch at a time.
 */
public final class InsightCost {
  private static final List<String> OPERATIONS =
      List.of("value.update", "value.getObject", "map.put");
  private static final List<GarbageCollectorMXBean> COLLECTORS =
      ManagementFactory.getGarbageCollectorMXBeans();
  private static final int PAIRS = 10;
  private static final int ENTRIES = Integer.parseInt(StateBenchmark.DEFAULT_ENTRIES);
  private static final int MANAGED_MB = Integer.parseInt(StateBenchmark.DEFAULT_MANAGED_MB);

  /** The first survey, after a second, fits the samples to the state. */
  private static final long WARM_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(1200);

  private static final long TIMED_NANOS = TimeUnit.SECONDS.toNanos(2);

  private InsightCost() {}

  /** Prints a Markdown table. */
  public static void main(String[] args) throws Exception {
    System.out.println("| Operation | State | Added time | Standard error |\n|---|---|---|---|");
    for (Placement placement : Placement.values()) {
      for (String operation : OPERATIONS) {
        ListStatistics percent = new ListStatistics();
        for (int pair = 0; pair < PAIRS; pair++) {
          // The one that is filled first may lie better in memory.
          double ratio =
              pair % 2 == 0
                  ? timeRatio(operation, placement, "hashed", "none")
                  : 1 / timeRatio(operation, placement, "none", "hashed");
          percent.addValue(100 * (ratio - 1));
        }
        System.out.printf(
            Locale.ROOT,
            "| `%s` | %s | %.1f%% | %.1f%% |%n",
            operation,
            placement,
            percent.getMean(),
            percent.getStandardDeviation() / Math.sqrt(PAIRS));
      }
    }
  }

  private static double timeRatio(
      String operation, Placement placement, String insights, String otherInsights)
      throws Exception {
    Subtask one = open(placement, insights);
    Subtask other = open(placement, otherInsights);
    try {
      Driver<?> first = new Driver<>(Operations.named(operation), one, ENTRIES);
      Driver<?> second = new Driver<>(Operations.named(operation), other, ENTRIES);
      double unused = takeTurns(first, second, WARM_UP_NANOS);
      double ratio = takeTurns(first, second, TIMED_NANOS);
      one.verifyPlacement();
      other.verifyPlacement();
      return ratio;
    } finally {
      one.close();
      other.close();
    }
  }

  private static Subtask open(Placement placement, String insights) throws Exception {
    return new Subtask(
        Contender.spillway(placement),
        MANAGED_MB,
        Map.of("state.backend.spillable.metrics.insights", insights));
  }

  private static double takeTurns(Driver<?> first, Driver<?> second, long nanos) throws Exception {
    long firstNanos = 0;
    long secondNanos = 0;
    while (firstNanos + secondNanos < nanos) {
      long collections = collections();
      long firstTurn = timeBatch(first);
      long secondTurn = timeBatch(second);
      // A pause is for the garbage of both, and would count against one.
      if (collections() == collections) {
        firstNanos += firstTurn;
        secondNanos += secondTurn;
      }
    }
    return (double) firstNanos / secondNanos;
  }

  private static long collections() {
    return COLLECTORS.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
  }

  private static long timeBatch(Driver<?> driver) throws Exception {
    long startNanos = System.nanoTime();
    driver.runBatch();
    long nanos = System.nanoTime() - startNanos;
    driver.finishBatch();
    return nanos;
  }
}
