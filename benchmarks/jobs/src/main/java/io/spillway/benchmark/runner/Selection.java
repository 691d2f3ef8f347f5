package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How much of a suite is measured. Any option on the command line goes over its choices. */
enum Selection {
  /** One round of {@link Suite#shortSelection}, with short phases. */
  SHORT,

  /** Every scenario that is not on request, with all its contenders and its own phases. */
  FULL;

  /** Reads {@code --selection}. Scenarios that are asked for by name run in full by default. */
  static Selection of(Suite suite, Arguments arguments) {
    boolean hasShort = !suite.shortSelection().isEmpty();
    String name =
        arguments
            .text("selection")
            .orElse(hasShort && arguments.text("scenarios").isEmpty() ? "short" : "full");
    if (name.equals("full")) {
      return FULL;
    }
    if (name.equals("short") && hasShort) {
      return SHORT;
    }
    throw new IllegalArgumentException(
        "--selection is " + (hasShort ? "short or full" : "full in this suite") + ", not " + name);
  }

  /** Returns a command line with this selection's options in front, where they are defaults. */
  String[] under(String... args) {
    Stream<String> defaults =
        this == SHORT
            ? Stream.of("--rounds=1", "--warm-up-seconds=9", "--timed-seconds=10")
            : Stream.empty();
    return Stream.concat(defaults, Arrays.stream(args)).toArray(String[]::new);
  }

  List<Scenario> scenarios(Suite suite) {
    return suite.scenarios().stream()
        .filter(
            scenario ->
                this == SHORT
                    ? suite.shortSelection().containsKey(scenario.name)
                    : scenario.byDefault)
        .collect(Collectors.toList());
  }

  List<Contender> contenders(Suite suite, Scenario scenario) {
    return this == SHORT
        ? suite.shortSelection().getOrDefault(scenario.name, scenario.contenders)
        : scenario.contenders;
  }
}
