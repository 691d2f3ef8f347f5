package io.spillway.benchmark.keyed;

import java.util.SplittableRandom;
import java.util.function.IntSupplier;

/** How accesses fall on the keys. */
enum Spread {
  UNIFORM,

  /** The key of rank r is drawn in proportion to 1 / r^0.99. */
  ZIPF,

  /** 95% of accesses fall on 1% of the keys. */
  HOT_SET;

  private static final double ZIPF_EXPONENT = 0.99;
  private static final long SEED = 1;

  /** A prime above any number of keys, so that multiplying by it permutes them. */
  private static final long SCATTER = 2_654_435_761L;

  /** Returns key numbers from 0 to below {@code keys}, in the same sequence every time. */
  IntSupplier over(int keys) {
    SplittableRandom random = new SplittableRandom(SEED);
    if (this == UNIFORM) {
      return () -> below(keys, random);
    }
    IntSupplier ranks = this == ZIPF ? new Zipf(keys, ZIPF_EXPONENT, random) : hotSet(keys, random);
    // Otherwise the popular keys would be the first of the fill, and lie side by side in memory.
    return () -> (int) (ranks.getAsInt() * SCATTER % keys);
  }

  private static IntSupplier hotSet(int keys, SplittableRandom random) {
    int hot = keys / 100;
    return () -> below(100, random) < 95 ? below(hot, random) : hot + below(keys - hot, random);
  }

  /** Scales random bits to the range, which avoids a division. */
  static int below(int bound, SplittableRandom random) {
    return (int) Math.multiplyHigh(random.nextLong() >>> 1, 2L * bound);
  }
}
