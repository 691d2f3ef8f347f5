package io.spillway.jmh;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/** A metric group that keeps its own and its subgroups' gauges, by their last names. */
final class Gauges extends UnregisteredMetricsGroup {
  private final Map<String, Gauge<?>> byName = new HashMap<>();

  @Override
  public MetricGroup addGroup(String name) {
    return this;
  }

  @Override
  public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
    byName.put(name, gauge);
    return gauge;
  }

  long read(String name) {
    return (Long) requireNonNull(byName.get(name), name).getValue();
  }
}
