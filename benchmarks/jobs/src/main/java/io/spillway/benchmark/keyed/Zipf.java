package io.spillway.benchmark.keyed;

import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.apache.commons.rng.sampling.distribution.AliasMethodDiscreteSampler;
import org.apache.commons.rng.sampling.distribution.DiscreteSampler;

/**
 * Draws ranks from 0 on by Zipf's law, without the logarithms that an exact sampler takes for each.
 * It picks a band of ranks from a table that fits the first-level cache, and then any rank in it. A
 * band is so narrow that no rank's probability is off by more than 2%.
 */
final class Zipf implements IntSupplier {
  private static final int RANKS_PER_WIDTH = 32;

  private final SplittableRandom random;
  private final int[] starts;
  private final DiscreteSampler bands;

  Zipf(int ranks, double exponent, SplittableRandom random) {
    this.random = random;
    starts =
        IntStream.concat(
                IntStream.iterate(
                    0,
                    start -> start < ranks,
                    start -> start + Math.max(1, start / RANKS_PER_WIDTH)),
                IntStream.of(ranks))
            .toArray();
    double[] weights = new double[starts.length - 1];
    for (int band = 0; band < weights.length; band++) {
      double middle = (starts[band] + 1.0 + starts[band + 1]) / 2;
      weights[band] = (starts[band + 1] - starts[band]) / StrictMath.pow(middle, exponent);
    }
    bands = AliasMethodDiscreteSampler.of(random::nextLong, weights);
  }

  @Override
  public int getAsInt() {
    int band = bands.sample();
    return starts[band] + Spread.below(starts[band + 1] - starts[band], random);
  }
}
