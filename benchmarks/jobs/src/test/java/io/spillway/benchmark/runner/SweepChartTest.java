package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class SweepChartTest {
  private static final SizeSweep SWEEP = new SizeSweep("sink", "A sink", List.of(1, 10, 100));

  private final Results results =
      Examples.results(run("sink-1", 100), run("sink-10", 400), run("sink-automatic", 300));

  @Test
  void pointsLieAtTheLogarithmOfTheirSizeAndTheirShareOfTheHighest() {
    assertThat(SweepChart.draw(List.of(SWEEP), results))
        .contains("points=\"60.0,119.0 175.0,44.0 \"", "y1=\"69.0\"", ">400<", ">20%<", ">0.5%<")
        .doesNotContain("NaN");
  }

  @Test
  void thereIsNoBestSizeUntilAllHaveRun() {
    assertThat(SWEEP.bestRate(results)).isNaN();
    results.add(run("sink-100", 200), false);
    assertThat(List.of(SWEEP.worstRate(results), SWEEP.bestRate(results)))
        .containsExactly(100.0, 400.0);
  }

  private static Run run(String scenario, long rate) {
    Map<Figure, Long> figures =
        Map.of(Figure.RATE, rate, Figure.RATE_DEVIATION, 20L, Figure.GC_MILLIS_PER_SECOND, 5L);
    return new Run(scenario, "spillway", "", "", "", figures, Examples.CHECKSUMS);
  }
}
