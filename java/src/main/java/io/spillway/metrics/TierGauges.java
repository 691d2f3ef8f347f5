package io.spillway.metrics;

import io.spillway.tier.Figures;
import io.spillway.tier.Tiers;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** The gauges in an operator's {@code spillway} group. Their names are public. */
@Internal
public final class TierGauges {
  private static final Map<String, ToLongFunction<Figures>> GAUGES =
      Map.of(
          "heapBytes", figures -> figures.heapBytes,
          "heapEntries", figures -> figures.heapEntries,
          "heapBudgetBytes", figures -> figures.engine.heapBudgetBytes,
          "spilledBytes", figures -> figures.engine.spilledBytes,
          "spilledEntries", figures -> figures.engine.spilledEntries,
          "managedMemoryBytes", figures -> figures.engine.memoryBytes,
          "fileBytes", figures -> figures.engine.fileBytes,
          "managedMemoryReads", figures -> figures.engine.memoryReads,
          "fileReads", figures -> figures.engine.fileReads,
          "moveTimeMs", figures -> TimeUnit.NANOSECONDS.toMillis(figures.moveNanos));

  private TierGauges() {}

  /** Reporters read the figures of the last report, so they never touch native memory. */
  public static void register(MetricGroup operator, Tiers tiers) {
    MetricGroup group = operator.addGroup("spillway");
    GAUGES.forEach(
        (name, read) -> group.gauge(name, (Gauge<Long>) () -> read.applyAsLong(tiers.figures())));
  }
}
