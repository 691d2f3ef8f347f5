package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/**
 * A metric group that keeps the gauges of its {@code spillway} subgroup. Those of a state are named
 * {@code state.<state>.<gauge>}.
 */
final class Gauges extends UnregisteredMetricsGroup {
  private final Map<String, Gauge<?>> byName = new ConcurrentHashMap<>();

  @Override
  public MetricGroup addGroup(String group) {
    return group.equals("spillway") ? keeping("") : super.addGroup(group);
  }

  Set<String> names() {
    return byName.keySet();
  }

  long read(String name) {
    return ((Number) value(name)).longValue();
  }

  Object value(String name) {
    assertThat(byName).containsKey(name);
    return byName.get(name).getValue();
  }

  private MetricGroup keeping(String prefix) {
    return new UnregisteredMetricsGroup() {
      @Override
      public MetricGroup addGroup(String key, String value) {
        return keeping(prefix + key + "." + value + ".");
      }

      @Override
      public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
        assertThat(byName.put(prefix + name, gauge)).as("an earlier %s", name).isNull();
        return gauge;
      }
    };
  }
}
