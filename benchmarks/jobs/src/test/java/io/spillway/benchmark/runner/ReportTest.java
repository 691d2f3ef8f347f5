package io.spillway.benchmark.runner;

import static io.spillway.benchmark.runner.Examples.SCENARIO;
import static io.spillway.benchmark.runner.Examples.SUITE;
import static io.spillway.benchmark.runner.Examples.results;
import static io.spillway.benchmark.runner.Examples.run;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class ReportTest {
  private static Checks checks(String scenario, Run... runs) {
    return new Checks(SUITE.scenario(scenario), results(runs));
  }

  @Test
  void runsThatTheHostDisturbedAreCounted() {
    String statistics = "cpu  1 2 3 4 5 6 7 11 9 10\ncpu0 1 1 1 1 1 1 1 1 1 1\n";
    Map<Figure, Long> disturbed =
        Map.of(Figure.STOLEN_MILLIS_PER_SECOND, Machine.stolenMillis(statistics));

    assertThat(checks(SCENARIO, run(SCENARIO, "hashmap", "", disturbed), run("rocksdb", 1)))
        .asString()
        .contains("the host took over a tenth of a core in 1 of the runs");
    assertThat(checks(SCENARIO, run("rocksdb", 1))).asString().doesNotContain("the host");
  }

  @Test
  void missedTargetsAreMarked() {
    Results results =
        results(
            run(SCENARIO, "spillway", "", Map.of(Figure.RATE, 600_000L, Figure.WORST_NANOS, 30L)),
            run(SCENARIO, "hashmap", "", Map.of(Figure.RATE, 400_000L, Figure.WORST_NANOS, 100L)),
            run(SCENARIO, "rocksdb", "", 60_000));

    assertThat(new Report(List.of(SUITE.scenario(SCENARIO)), SUITE.goals(), results).toString())
        .contains("| 600K | 1.5x (target 1.5x) | 10x `rocksdb` (target 12x: **MISSED**) |")
        .contains("| 0.3 | at most 0.25: **MISSED** |")
        .doesNotContain("second slot");
  }

  @Test
  void aMissedTargetPassesTheChecksAndAFailedRunDoesNot() {
    assertThat(checks(SCENARIO, run("spillway", 1), run("hashmap", 9)).passed()).isTrue();
    assertThat(checks(SCENARIO, run("spillway", 1), run(SCENARIO, "forst", "", Map.of())).passed())
        .isFalse();
  }

  @Test
  void stateInTheWrongPlaceFailsTheChecks() {
    Checks checks = checks("counters-1m", run("counters-1m", "spillway", "", 1));
    assertThat(checks.passed()).isFalse();
    assertThat(checks.toString()).contains("share of entries spilled: 1, NOT from 0 to 0");
  }

  @Test
  void missingGaugesDoNotPassForNothingSpilled() {
    Run blind = run("counters-1m", "spillway", "", Map.of(Figure.RATE, 1L));
    assertThat(checks("counters-1m", blind).passed()).isFalse();
  }

  @Test
  void stateOfTheWrongSizeFailsTheChecks() {
    assertThat(checks("maps", hashmapHolding(1100)).passed()).isTrue();
    assertThat(checks("maps", hashmapHolding(900)).passed()).isFalse();
  }

  private static Run hashmapHolding(long megabytes) {
    return run(
        "maps", "hashmap", "", Map.of(Figure.RATE, 1L, Figure.LIVE_HEAP_BYTES, megabytes << 20));
  }
}
