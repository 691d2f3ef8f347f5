package io.spillway.benchmark.keyed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("gate")
class SpreadTest {
  private static final int DRAWS = 1_000_000;

  private static int[] counts(IntSupplier numbers, int keys) {
    int[] counts = new int[keys];
    for (int i = 0; i < DRAWS; i++) {
      counts[numbers.getAsInt()]++;
    }
    return counts;
  }

  private static double weight(int from, int to) {
    return IntStream.range(from, to).mapToDouble(rank -> Math.pow(rank + 1, -0.99)).sum();
  }

  @Test
  void zipfFollowsItsLawFromTheFirstRankToTheLast() {
    int ranks = 100_000;
    int[] counts = counts(new Zipf(ranks, 0.99, new SplittableRandom(1)), ranks);
    double total = weight(0, ranks);
    int[] edges = {0, 1, 2, 10, 100, 1000, 10_000, 90_000, ranks};
    for (int i = 1; i < edges.length; i++) {
      assertThat((double) Arrays.stream(counts, edges[i - 1], edges[i]).sum())
          .as("ranks below %d", edges[i])
          .isCloseTo(DRAWS * weight(edges[i - 1], edges[i]) / total, withinPercentage(3));
    }
  }

  @Test
  void theHotSetIsScatteredAndTakes95Percent() {
    int[] counts = counts(Spread.HOT_SET.over(10_000), 10_000);
    assertThat(Arrays.stream(counts, 0, 5000).sum()).isBetween(400_000, 600_000);
    assertThat(Arrays.stream(counts).sorted().skip(9900).sum()).isBetween(948_000, 952_000);
  }

  @ParameterizedTest
  @EnumSource
  void everyKeyIsReachedAndEveryRunIsTheSame(Spread spread) {
    assertThat(counts(spread.over(1000), 1000))
        .doesNotContain(0)
        .isEqualTo(counts(spread.over(1000), 1000));
  }
}
