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
      Map.ofEntries(
          gauge("heapBytes", figures -> figures.heapBytes),
          gauge("heapEntries", figures -> figures.heapEntries),
          gauge("heapBudgetBytes", figures -> figures.engine.heapBudgetBytes),
          gauge("spilledBytes", figures -> figures.engine.spilledBytes),
          gauge("spilledEntries", figures -> figures.engine.spilledEntries),
          gauge("managedMemoryBytes", figures -> figures.engine.memoryBytes),
          gauge("indexBytes", figures -> figures.engine.indexBytes),
          gauge("fileBytes", figures -> figures.engine.fileBytes),
          gauge("managedMemoryReads", figures -> figures.engine.memoryReads),
          gauge("fileReads", figures -> figures.engine.fileReads),
          gauge("moveTimeMs", figures -> TimeUnit.NANOSECONDS.toMillis(figures.moveNanos)));

  private TierGauges() {}

  /** Reporters read the figures of the last report, so they never touch native memory. */
  public static void register(MetricGroup operator, Tiers tiers) {
    MetricGroup group = operator.addGroup("spillway");
    GAUGES.forEach(
        (name, read) -> group.gauge(name, (Gauge<Long>) () -> read.applyAsLong(tiers.figures())));
  }

  private static Map.Entry<String, ToLongFunction<Figures>> gauge(
      String name, ToLongFunction<Figures> read) {
    return Map.entry(name, read);
  }
}
