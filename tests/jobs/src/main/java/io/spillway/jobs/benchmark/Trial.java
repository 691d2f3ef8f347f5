package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Reading;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One run of one contender, in a JVM of its own: fill, warm up, measure. */
public final class Trial {
  static final int WARM_UP_SECONDS = 15;
  static final int TIMED_SECONDS = 25;
  static final Duration FILL_PATIENCE = Duration.ofHours(1);

  private static final List<String> OPTIONS =
      List.of("backend", "keys", "managed-mb", "warm-up-seconds", "timed-seconds", "result");

  private Trial() {}

  /** Prints the measurement, and stores it in the file that {@code --result} names, if any. */
  public static void main(String[] args) throws Exception {
    Arguments arguments = new Arguments(OPTIONS, args);
    Backend backend = Backend.named(arguments.text("backend").orElse("spillway"));
    int keys = arguments.positive("keys").orElse(Scenario.MANAGED.keys);
    int managedMegabytes =
        arguments.positive("managed-mb").orElse(Scenario.MANAGED.managedMegabytes);
    int warmUpSeconds = arguments.positive("warm-up-seconds").orElse(WARM_UP_SECONDS);
    int timedSeconds = arguments.positive("timed-seconds").orElse(TIMED_SECONDS);

    Measurement measurement;
    try (EmbeddedJob job =
        EmbeddedJob.start(
            backend,
            managedMegabytes,
            arguments.flinkSettings(),
            env -> CounterJob.define(env, keys))) {
      Reading empty = job.runTo(1, FILL_PATIENCE);
      Reading filled = job.runTo(keys, FILL_PATIENCE);
      job.gate().open();
      Reading start = readAfter(job, warmUpSeconds * 1000L);
      Reading middle = readAfter(job, timedSeconds * 500L);
      Reading end = readAfter(job, timedSeconds * 500L);
      measurement = new Measurement(empty, filled, start, middle, end, CounterJob.checksums());
    }
    System.out.println(measurement.describe(backend));
    Optional<String> result = arguments.text("result");
    if (result.isPresent()) {
      measurement.write(Path.of(result.get()));
    }
  }

  /** Sleeps rather than polls, so as to take nothing from the task. */
  private static Reading readAfter(EmbeddedJob job, long millis) throws Exception {
    Thread.sleep(millis);
    return job.read();
  }
}
