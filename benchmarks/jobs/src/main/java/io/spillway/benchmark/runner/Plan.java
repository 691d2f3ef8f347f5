package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A scenario as the command line has changed it. */
final class Plan {
  /** The options that the benchmark passes on to its trials. */
  static final List<String> OPTIONS =
      Stream.concat(
              Sizes.OPTIONS.stream(),
              Stream.of("free-mb", "warm-up-seconds", "timed-seconds", "jvm-flags"))
          .collect(Collectors.toUnmodifiableList());

  final Scenario scenario;
  final Sizes sizes;
  final int warmUpSeconds;
  final int timedSeconds;
  final int freeMegabytes;
  private final Arguments arguments;

  Plan(Scenario scenario, Arguments arguments) {
    this.scenario = scenario;
    this.arguments = arguments;
    sizes = scenario.sizes.changedBy(arguments);
    warmUpSeconds = arguments.positive("warm-up-seconds").orElse(scenario.warmUpSeconds);
    timedSeconds = arguments.positive("timed-seconds").orElse(scenario.timedSeconds);
    freeMegabytes = arguments.positive("free-mb").orElse(scenario.freeMegabytes);
    if (freeMegabytes > 0 && freeMegabytes < MemoryTaker.LEAST_FREE_MEGABYTES) {
      throw new IllegalArgumentException(
          "--free-mb must leave the machine at least " + MemoryTaker.LEAST_FREE_MEGABYTES);
    }
  }

  /** Returns the arguments that depart from the scenario. */
  List<String> changes() {
    List<String> changes = new ArrayList<>();
    for (String option : OPTIONS) {
      arguments.text(option).ifPresent(value -> changes.add("--" + option + "=" + value));
    }
    new TreeMap<>(arguments.flinkSettings())
        .forEach((key, value) -> changes.add("-D" + key + "=" + value));
    return changes;
  }

  Map<String, String> settings(Contender contender) {
    Map<String, String> settings = new HashMap<>(contender.settings(sizes));
    settings.putAll(scenario.settings);
    settings.putAll(arguments.flinkSettings());
    return settings;
  }

  Run result(
      Contender contender,
      String batch,
      Map<Figure, Long> figures,
      Map<String, List<String>> checksums) {
    String changes = String.join(" ", changes()).replaceAll("\\s", " ");
    return new Run(
        scenario.name, contender.name, sizes.toString(), changes, batch, figures, checksums);
  }
}
