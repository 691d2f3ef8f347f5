package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/** A metric group that keeps the gauges of its {@code spillway} subgroup. */
final class Gauges extends UnregisteredMetricsGroup {
  private final Map<String, Gauge<?>> byName = new ConcurrentHashMap<>();

  @Override
  public MetricGroup addGroup(String group) {
    if (!group.equals("spillway")) {
      return super.addGroup(group);
    }
    return new UnregisteredMetricsGroup() {
      @Override
      public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
        byName.put(name, gauge);
        return gauge;
      }
    };
  }

  long read(String name) {
    assertThat(byName).containsKey(name);
    return (Long) byName.get(name).getValue();
  }
}
