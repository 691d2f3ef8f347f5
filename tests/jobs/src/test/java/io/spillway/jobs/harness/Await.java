package io.spillway.jobs.harness;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Waits for other processes. The limits only end a run that hangs or has failed. */
public final class Await {
  private static final Duration LIMIT = Duration.ofMinutes(Sizes.of("minutes", 5, 45));
  private static final long POLL_MILLIS = 50;

  private Await() {}

  public static void until(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException("Waited " + LIMIT.toMinutes() + " minutes for " + what);
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  /** For resources that are released in the background. A leaked one never is. */
  public static void untilAsserted(ThrowingRunnable<Exception> assertions) throws Exception {
    long deadline = System.nanoTime() + Fork.PATIENCE.toNanos();
    while (true) {
      try {
        assertions.run();
        return;
      } catch (AssertionError e) {
        if (System.nanoTime() - deadline > 0) {
          throw e;
        }
      }
      Thread.sleep(10 * POLL_MILLIS);
    }
  }
}
