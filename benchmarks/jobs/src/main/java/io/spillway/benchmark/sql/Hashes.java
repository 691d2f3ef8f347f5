package io.spillway.benchmark.sql;

import java.util.SplittableRandom;

/** Random numbers that depend on their arguments alone. */
public final class Hashes {
  private Hashes() {}

  /** Derives a number from {@code key} that looks unrelated for each {@code index}. */
  public static long of(long key, long index) {
    return mix(mix(key) + index);
  }

  /** Turns a hash into a number from 0 to below {@code bound}. */
  public static int below(int bound, long hash) {
    return (int) (((hash >>> 32) * bound) >>> 32);
  }

  /** The same with a power law: at a power of 3, the lowest thousandth comes up one time in 10. */
  public static int skewedBelow(int bound, int power, long hash) {
    double uniform = (hash >>> 11) * 0x1p-53;
    double skewed = bound;
    for (int i = 0; i < power; i++) {
      skewed *= uniform;
    }
    return (int) skewed;
  }

  private static long mix(long value) {
    return new SplittableRandom(value).nextLong();
  }
}
