package io.spillway.jobs.harness;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/**
 * A metric reporter that hands Spillway's gauges, and the job's checkpoint counts, to the program
 * that embeds the cluster. A restarted task's gauges replace those of the attempt before.
 */
public final class Gauges implements MetricReporterFactory, MetricReporter {
  static final String COMPLETED_CHECKPOINTS = "numberOfCompletedCheckpoints";
  static final String FAILED_CHECKPOINTS = "numberOfFailedCheckpoints";

  private static final Set<String> OF_THE_JOB = Set.of(COMPLETED_CHECKPOINTS, FAILED_CHECKPOINTS);
  private static final Map<String, Gauge<?>> BY_NAME = new ConcurrentHashMap<>();
  private static final Map<String, Map<String, Gauge<?>>> BY_SUBTASK = new ConcurrentHashMap<>();

  /** Creates the reporter; Flink's service loader calls this. */
  public Gauges() {}

  /** Drops the gauges of earlier jobs. */
  public static void forget() {
    BY_NAME.clear();
    BY_SUBTASK.clear();
  }

  /** Returns a gauge's value, or 0 before Spillway has started and on any other backend. */
  static long read(String name) {
    Gauge<?> gauge = BY_NAME.get(name);
    return gauge == null ? 0 : ((Number) gauge.getValue()).longValue();
  }

  /** Returns the sum of one of Spillway's gauges over the whole job, or 0 on another backend. */
  public static long total(String name) {
    return total(name, "");
  }

  /** Returns the sum of a gauge over the subtasks of the operators whose names start so. */
  public static long total(String name, String operator) {
    return BY_SUBTASK.getOrDefault(name, Map.of()).entrySet().stream()
        .filter(subtask -> subtask.getKey().startsWith(operator))
        .map(Map.Entry::getValue)
        .mapToLong(gauge -> ((Number) gauge.getValue()).longValue())
        .sum();
  }

  /** Returns the values that the job's subtasks have for one of Spillway's gauges. */
  public static List<Object> values(String name) {
    return new TreeMap<>(BY_SUBTASK.getOrDefault(name, Map.of()))
        .values().stream().<Object>map(Gauge::getValue).collect(Collectors.toList());
  }

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    if (metric instanceof Gauge
        && (OF_THE_JOB.contains(name)
            || Arrays.asList(group.getScopeComponents()).contains("spillway"))) {
      BY_NAME.put(name, (Gauge<?>) metric);
      BY_SUBTASK
          .computeIfAbsent(name, unused -> new ConcurrentHashMap<>())
          .put(
              group.getAllVariables().get("<operator_name>")
                  + " "
                  + group.getAllVariables().get("<subtask_index>"),
              (Gauge<?>) metric);
    }
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
