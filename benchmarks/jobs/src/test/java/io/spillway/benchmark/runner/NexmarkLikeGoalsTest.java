package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.benchmark.sql.nexmarklike.NexmarkLikeSuite;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class NexmarkLikeGoalsTest {
  @Test
  void bothHeapsAreComparedWithTheSameRunsOfHashmap() {
    Results results = new Results();
    for (String query : List.of("q4", "q7", "q9", "q16", "q18", "q19", "q20")) {
      Map.of(
              "spillway",
              800L,
              "hashmap",
              1000L,
              "rocksdb",
              200L,
              "spillway-roomy",
              query.equals("q9") ? 900L : 1200L)
          .forEach(
              (contender, rate) ->
                  results.add(
                      new Run(
                          query,
                          contender,
                          "",
                          "",
                          "",
                          Map.of(Figure.RATE, rate),
                          Examples.CHECKSUMS),
                      false));
    }
    Suite suite = new NexmarkLikeSuite();

    assertThat(new Report(List.of(suite.scenario("q4")), suite.goals(), results).toString())
        .contains("| 0.8x (target 0.7x) | 4x `rocksdb` |")
        .contains("small heap: geometric mean against `hashmap` | 0.8 | at least 0.9: **MISSED** |")
        .contains("small heap: geometric mean against the best disk backend | 4 | at least 2 |")
        .contains("equal heaps: geometric mean against `hashmap` | 1.15 | at least 1.1 |")
        .contains("`q9`, equal heaps: against `hashmap` | 0.9 | at least 0.95: **MISSED** |")
        .doesNotContain("mini-batch");
  }
}
