package io.spillway.benchmark.runner;

import io.spillway.benchmark.keyed.KeyedSuite;
import java.util.List;
import java.util.Map;

/** Made-up runs of real scenarios. */
final class Examples {
  static final Suite SUITE = new KeyedSuite();
  static final String SCENARIO = "counters-20m";
  static final Map<String, List<String>> CHECKSUMS = Map.of("slot-0", List.of("a", "b"));

  private Examples() {}

  static Run run(String contender, long rate) {
    return run(SCENARIO, contender, "first", rate);
  }

  static Run run(String scenario, String contender, String batch, long rate) {
    return run(scenario, contender, batch, Map.of(Figure.RATE, rate, Figure.SPILLED_ENTRIES, 1L));
  }

  static Run run(String scenario, String contender, String batch, Map<Figure, Long> figures) {
    String sizes = SUITE.scenario(scenario).sizes.toString();
    return new Run(scenario, contender, sizes, "", batch, figures, CHECKSUMS);
  }

  static Results results(Run... runs) {
    Results results = new Results();
    for (Run run : runs) {
      results.add(run, false);
    }
    return results;
  }
}
