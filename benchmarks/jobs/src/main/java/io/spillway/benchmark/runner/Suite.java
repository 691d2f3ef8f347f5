package io.spillway.benchmark.runner;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A table of scenarios. Each trial's JVM makes the suite anew from its class name, so the class
 * needs a public constructor without arguments.
 */
public interface Suite {
  /** Returns the scenarios, in the order of the report. */
  List<Scenario> scenarios();

  /** Returns the targets other than a single scenario's ratios of throughput. */
  List<Goal> goals();

  /** Returns the scenarios of the short {@link Selection} with their contenders, if it has one. */
  default Map<String, List<Contender>> shortSelection() {
    return Map.of();
  }

  /** Draws the results of these scenarios as an SVG. */
  default String chart(List<Scenario> shown, Results results) {
    return new Chart(shown, results).toString();
  }

  /** Finds a scenario by its name. */
  default Scenario scenario(String name) {
    List<String> names =
        scenarios().stream().map(scenario -> scenario.name).collect(Collectors.toList());
    if (!names.contains(name)) {
      throw new IllegalArgumentException(
          "No scenario is named '" + name + "'. Choose from " + names);
    }
    return scenarios().get(names.indexOf(name));
  }
}
