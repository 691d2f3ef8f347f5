package io.spillway.metrics;

import io.spillway.codec.KeyNames;
import io.spillway.config.Settings;
import io.spillway.table.Figures;
import java.util.function.Supplier;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/**
 * The gauges in an operator's {@code spillway} group. Reporters read the last report and the last
 * survey, so they never touch native memory or hold the task up.
 */
final class Gauges {
  private final MetricGroup group;
  private final Settings.Observation settings;
  private final KeyNames names;
  private final Supplier<Figures> figures;
  private volatile Survey survey;
  private int registeredStates;

  Gauges(
      MetricGroup operator,
      Settings.Observation settings,
      KeyNames names,
      Supplier<Figures> figures,
      Survey first) {
    this.group = operator.addGroup("spillway");
    this.settings = settings;
    this.names = names;
    this.figures = figures;
    this.survey = first;
    for (Metric metric : Metric.ALL) {
      register(group, metric, () -> new Reading(figures.get(), survey, null, names));
    }
  }

  /** A state keeps its place from one survey to the next, and new ones come last. */
  void publish(Survey latest) {
    survey = latest;
    for (; settings.perState && registeredStates < latest.states.size(); registeredStates++) {
      int place = registeredStates;
      MetricGroup own = group.addGroup("state", latest.states.get(place).name);
      Metric.ALL.stream()
          .filter(metric -> metric.isPerState)
          .forEach(metric -> register(own, metric, () -> readState(place)));
    }
  }

  private Reading readState(int place) {
    Survey latest = survey;
    return new Reading(figures.get(), latest, latest.states.get(place), names);
  }

  private static void register(MetricGroup group, Metric metric, Supplier<Reading> reading) {
    group.gauge(metric.name, (Gauge<Object>) () -> metric.value.apply(reading.get()));
  }
}
