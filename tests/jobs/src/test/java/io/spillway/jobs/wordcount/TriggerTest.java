package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Ballast;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.wordcount.Script.Phase;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/**
 * Each trigger alone, with the others out of reach. The state takes a tenth of the heap, and the
 * task is idle, so only the JVM's readings can move it. Most scenarios force collections to keep
 * those readings fresh.
 */
class TriggerTest {
  private static final int HEAP_MEGABYTES = 256;
  private static final String BEGAN = "Spilling began for";
  private static final String ENDED = "Spilling ended for";
  private static final String PULLED = "The control is over; pulling the trigger.";

  @Test
  void gcTimeAboveItsThresholdSpills() throws Exception {
    Fork job = run(GcTimeAbove.class);

    assertBeganOnlyFor(job, "gc-time.threshold", "heap-usage.spill-threshold");
  }

  @Test
  void gcTimeBelowItsThresholdMovesNothing() throws Exception {
    assertThat(run(GcTimeBelow.class).output).doesNotContain(BEGAN, ENDED);
  }

  @Test
  void usageAboveTheSpillThresholdSpills() throws Exception {
    Fork job = run(UsageAbove.class);

    assertBeganOnlyFor(job, "heap-usage.spill-threshold", "gc-time.threshold");
    assertThat(job.output.indexOf(BEGAN)).isGreaterThan(job.output.indexOf(PULLED));
  }

  @Test
  void usageAboveTheSpillThresholdIsSeenWithoutAFullCollection() throws Exception {
    assertBeganOnlyFor(
        run(UsageAboveUnderG1.class), "heap-usage.spill-threshold", "gc-time.threshold");
  }

  @Test
  void usageBelowTheLoadThresholdLoads() throws Exception {
    Fork job = run(UsageBelow.class);

    assertThat(job.linesWith(ENDED))
        .singleElement()
        .asString()
        .contains("heap-usage.load-threshold");
    assertThat(job.output).containsSubsequence(BEGAN, PULLED, ENDED);
  }

  private static void assertBeganOnlyFor(Fork job, String reason, String otherReason) {
    assertThat(job.linesWith(BEGAN))
        .isNotEmpty()
        .allSatisfy(line -> assertThat(line).contains(reason).doesNotContain(otherReason));
  }

  private static Fork run(Class<?> scenario) throws Exception {
    Fork job = Fork.java(HEAP_MEGABYTES, scenario).assertExactCounts();
    assertThat(job.linesWith("Spillway started for")).hasSize(1);
    return job;
  }

  static final class GcTimeAbove {
    public static void main(String[] args) throws Exception {
      try (IdleJob job = new IdleJob("0 ms", 1.0, 0.0)) {
        job.collectUntil("state to spill", reading -> reading.spilledEntries > 0);
        job.finish();
      }
    }
  }

  static final class GcTimeBelow {
    public static void main(String[] args) throws Exception {
      try (IdleJob job = new IdleJob("1 h", 1.0, 0.0)) {
        job.assertNothingMoves(0);
        job.finish();
      }
    }
  }

  static final class UsageAbove {
    public static void main(String[] args) throws Exception {
      try (IdleJob job = new IdleJob("1 h", 0.7, 0.0)) {
        job.ballast.bringHeapTo(0.6);
        job.assertNothingMoves(0);
        System.out.println(PULLED);
        job.ballast.bringHeapTo(0.76);
        job.collectUntil("state to spill", reading -> reading.spilledEntries > 0);
        job.finish();
      }
    }
  }

  static final class UsageAboveUnderG1 {
    private static volatile byte[] garbage;

    public static void main(String[] args) throws Exception {
      try (IdleJob job = new IdleJob("1 h", 0.6, 0.0)) {
        job.ballast.bringHeapTo(0.7);
        long fullCollections = fullCollections();
        job.job.await(
            "state to spill",
            PATIENCE,
            reading -> {
              for (int i = 0; i < 2_000; i++) {
                garbage = new byte[8 << 10];
              }
              return reading.spilledEntries > 0;
            });
        assertThat(fullCollections()).isEqualTo(fullCollections);
        job.finish();
      }
    }

    private static long fullCollections() {
      return ManagementFactory.getGarbageCollectorMXBeans().stream()
          .filter(bean -> bean.getName().equals("G1 Old Generation"))
          .findAny()
          .orElseThrow()
          .getCollectionCount();
    }
  }

  static final class UsageBelow {
    public static void main(String[] args) throws Exception {
      try (IdleJob job = new IdleJob("1 h", 0.7, 0.4)) {
        job.ballast.bringHeapTo(0.76);
        job.collectUntil("state to spill", reading -> reading.spilledEntries > 0);
        long spilled = job.settle().spilledEntries;
        // Between the two thresholds. All the state would fit below the upper one.
        job.ballast.bringHeapTo(0.5);
        job.assertNothingMoves(spilled);
        System.out.println(PULLED);
        job.ballast.release();
        job.collectUntil(
            "all state to return",
            reading -> reading.spilledEntries == 0 && reading.heapEntries == IdleJob.WORDS);
        job.finish();
      }
    }
  }

  /** A word count that has counted each word once, and waits. */
  private static final class IdleJob implements AutoCloseable {
    static final int WORDS = 100_000;

    private static final Script SCRIPT = new Script(WORDS, 160, 1);
    private static final String PREFIX = "state.backend.spillable.";
    // Each of the backend's checks sees a collection, and a control spans 25 checks.
    private static final Duration BETWEEN_COLLECTIONS = Duration.ofMillis(50);
    private static final String BETWEEN_CHECKS = "200 ms";
    private static final Duration CONTROL = Duration.ofSeconds(5);

    final Ballast ballast = new Ballast();
    private final EmbeddedJob job;

    IdleJob(String gcTimeThreshold, double spillThreshold, double loadThreshold) throws Exception {
      job =
          WordCount.embed(
              SCRIPT,
              Backend.SPILLWAY,
              64,
              Map.of(
                  PREFIX + "heap-status.check-interval",
                  BETWEEN_CHECKS,
                  PREFIX + "resource-check.interval",
                  "100 ms",
                  PREFIX + "gc-time.threshold",
                  gcTimeThreshold,
                  PREFIX + "heap-usage.spill-threshold",
                  Double.toString(spillThreshold),
                  PREFIX + "heap-usage.load-threshold",
                  Double.toString(loadThreshold)));
      job.runTo(SCRIPT.endOf(Phase.GROW), PATIENCE);
      job.await(
          "the gauges to count every word",
          PATIENCE,
          reading -> reading.heapEntries + reading.spilledEntries == WORDS);
    }

    Reading collectUntil(String what, Predicate<Reading> condition) throws Exception {
      long start = System.nanoTime();
      while (true) {
        System.gc();
        Thread.sleep(BETWEEN_COLLECTIONS.toMillis());
        Reading reading = job.read();
        if (condition.test(reading)) {
          return reading;
        }
        assertThat(Duration.ofNanos(reading.nanos - start))
            .as("the wait for %s. Now: %s", what, reading)
            .isLessThan(PATIENCE);
      }
    }

    /** Waits until a second passes in which no entry moves. */
    Reading settle() throws Exception {
      Reading[] lastMove = {job.read()};
      return collectUntil(
          "state to stop moving",
          reading -> {
            if (reading.spilledEntries != lastMove[0].spilledEntries) {
              lastMove[0] = reading;
            }
            return reading.nanos - lastMove[0].nanos > Duration.ofSeconds(1).toNanos();
          });
    }

    void assertNothingMoves(long spilledEntries) throws Exception {
      long start = System.nanoTime();
      collectUntil(
          "the control to end",
          reading -> {
            assertThat(reading.spilledEntries).as("spilled entries").isEqualTo(spilledEntries);
            assertThat(reading.heapEntries).as("heap entries").isEqualTo(WORDS - spilledEntries);
            return reading.nanos - start > CONTROL.toNanos();
          });
    }

    void finish() throws Exception {
      WordCount.confirm(SCRIPT, job.finish());
    }

    @Override
    public void close() throws Exception {
      job.close();
      // Keeps the ballast reachable up to here.
      ballast.release();
    }
  }
}
