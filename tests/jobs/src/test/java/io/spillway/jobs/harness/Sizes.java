package io.spillway.jobs.harness;

/**
 * The sizes of the scale and soak tests. {@code check} and {@code integrationTest} take the small
 * ones, and {@code scaleTest} and {@code soak} the full ones. In all, {@code
 * -Pscale.<name>=<number>} sets one size.
 */
public final class Sizes {
  public static final boolean FULL = Boolean.getBoolean("scale.full");

  /** Starts a line of figures that a scenario prints. The build looks for it too. */
  public static final String RESULT = "Result: ";

  private Sizes() {}

  public static int of(String name, int small, int full) {
    return Integer.getInteger("scale." + name, FULL ? full : small);
  }
}
