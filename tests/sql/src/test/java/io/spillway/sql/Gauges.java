package io.spillway.sql;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** A metric reporter that keeps Spillway's read counters beyond the end of a job. */
public final class Gauges implements MetricReporterFactory, MetricReporter {
  private static final List<String> READS = List.of("managedMemoryReads", "fileReads");
  private static final List<Map.Entry<String, Gauge<?>>> BY_OPERATOR = new CopyOnWriteArrayList<>();

  private static final List<String> ASYNC_OPERATORS = new CopyOnWriteArrayList<>();

  static void forget() {
    BY_OPERATOR.clear();
    ASYNC_OPERATORS.clear();
  }

  /** The operators that used State V2. */
  static List<String> asyncOperators() {
    return List.copyOf(ASYNC_OPERATORS);
  }

  /** For each operator that ran on Spillway, the reads from the store in all its attempts. */
  static Map<String, Long> storeReads() {
    Map<String, Long> reads = new TreeMap<>();
    BY_OPERATOR.forEach(
        gauge -> reads.merge(gauge.getKey(), (Long) gauge.getValue().getValue(), Long::sum));
    return reads;
  }

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    if (name.equals("numInFlightRecords")) {
      ASYNC_OPERATORS.add(group.getAllVariables().get("<operator_name>"));
    }
    if (READS.contains(name) && Arrays.asList(group.getScopeComponents()).contains("spillway")) {
      BY_OPERATOR.add(Map.entry(group.getAllVariables().get("<operator_name>"), (Gauge<?>) metric));
    }
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
