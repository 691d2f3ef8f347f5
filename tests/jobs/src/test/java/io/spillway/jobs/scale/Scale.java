package io.spillway.jobs.scale;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Sizes;
import java.time.Duration;
import java.util.Arrays;

/** Runs a scenario in a JVM of its own. */
final class Scale {
  static final int HEAP_MEGABYTES = Sizes.of("heap", 96, 256);

  private static final Duration LIMIT = Duration.ofMinutes(Sizes.of("minutes", 5, 45));

  private Scale() {}

  /** Passes the sizes to the scenario's {@code main}, and expects it to spill and to pass. */
  static void run(Class<?> scenario, int... sizes) throws Exception {
    String[] args = Arrays.stream(sizes).mapToObj(Integer::toString).toArray(String[]::new);
    Fork job = Fork.java(LIMIT, HEAP_MEGABYTES, scenario, args);
    assertThat(job.assertSuccess().output).containsSubsequence("Spilling began for", Sizes.RESULT);
  }
}
