package io.spillway.jobs.scale;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import java.time.Duration;
import java.util.Arrays;

/**
 * Chooses a scenario's size, and runs it in a JVM of its own. {@code check} takes the small sizes
 * and {@code scaleTest} the full ones. In both, {@code -Pscale.<name>=<number>} sets one size.
 */
final class Scale {
  static final int HEAP_MEGABYTES = size("heap", 96, 256);

  /** Starts the one line that a scenario prints when it has passed. The build looks for it too. */
  static final String RESULT = "Result: ";

  private static final Duration LIMIT = Duration.ofMinutes(size("minutes", 5, 45));

  private Scale() {}

  static int size(String name, int small, int full) {
    return Integer.getInteger("scale." + name, Boolean.getBoolean("scale.full") ? full : small);
  }

  /** Passes the sizes to the scenario's {@code main}, and expects it to spill and to pass. */
  static void run(Class<?> scenario, int... sizes) throws Exception {
    String[] args = Arrays.stream(sizes).mapToObj(Integer::toString).toArray(String[]::new);
    Fork job = Fork.java(LIMIT, HEAP_MEGABYTES, scenario, args);
    assertThat(job.assertSuccess().output).containsSubsequence("Spilling began for", RESULT);
  }
}
