package io.spillway.jmh;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final Report report = new Report();

  @Test
  void comparesMediansWithTheTargets() {
    add(Contender.SPILLWAY_RESIDENT, 900, 100, 110);
    add(Contender.HASHMAP, 88);
    add(Contender.SPILLWAY_SPILLED, 600, 400);
    add(Contender.ROCKSDB, 1500);

    assertThat(report.lines())
        .containsSubsequence(
            "| Operation, resident | spillway, ns | hashmap, ns | Ratio | Target |",
            "| `map.get` | 110 (100 to 900) | 88 | 0.80x | 0.90x MISSED |",
            "| Operation, spilled | spillway, ns | rocksdb, ns | Ratio | Target |",
            "| `map.get` | 500 (400 to 600) | 1,500 | 3.00x | 3.00x |");
  }

  @Test
  void givesNoRatioAfterAFailureOrWithoutAPeer() {
    add(Contender.SPILLWAY_RESIDENT, 100, 100);
    report.addFailure("map.get", Contender.SPILLWAY_RESIDENT);
    add(Contender.HASHMAP, 200);
    add(Contender.SPILLWAY_SPILLED, 300);

    assertThat(report.lines())
        .contains("| `map.get` | FAILED | 200 | | |", "| `map.get` | 300 |  | | |");
  }

  private void add(Contender contender, double... nanos) {
    DoubleStream.of(nanos).forEach(time -> report.add("map.get", contender, time));
  }
}
