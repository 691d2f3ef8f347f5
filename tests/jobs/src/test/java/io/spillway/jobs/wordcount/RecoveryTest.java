package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Reading;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Test;

/** Fails the task once while state is growing and spilling, and once while it is being updated. */
class RecoveryTest {
  @Test
  void countsExactlyAfterFailuresInMidSpill() throws Exception {
    assertRecovered(Fork.java(Large.HEAP_MEGABYTES, Scenario.class));
  }

  @Test
  void theSameJarDoesSoOnTheOldestFlink() throws Exception {
    Fork job = Fork.java(Fork.property("classpath.oldest"), Large.HEAP_MEGABYTES, Scenario.class);

    assertRecovered(job);
    assertThat(job.output).contains("Running on Flink " + Fork.property("flink.oldest"));
  }

  private static void assertRecovered(Fork job) {
    assertThat(job.assertExactCounts().linesWith("Spillway started for")).hasSize(3);
    assertThat(job.output)
        .containsSubsequence(
            "Spilling began for", "Failing on purpose", "restored state starts in the store");
  }

  static final class Scenario {
    private static final int STEP = Large.WORDS / 8;

    public static void main(String[] args) throws Exception {
      System.out.println("Running on Flink " + EnvironmentInformation.getVersion());
      Map<String, String> settings =
          Map.of(
              // The scenario takes the checkpoints, so it knows what each one holds.
              "execution.checkpointing.interval", "10000 d",
              "restart-strategy.type", "fixed-delay",
              "restart-strategy.fixed-delay.attempts", "2",
              "restart-strategy.fixed-delay.delay", "100 ms");
      try (EmbeddedJob job = Large.embed(settings)) {
        checkpointAndFail(job, Large.WORDS / 2);
        checkpointAndFail(job, Large.WORDS + Large.WORDS / 2);
        WordCount.confirm(Large.SCRIPT, job.finish());
        assertThat(job.gate().starts()).hasSize(3);
        job.await("the spill files to go", PATIENCE, reading -> job.spillFiles() == 0);
      }
    }

    private static void checkpointAndFail(EmbeddedJob job, long position) throws Exception {
      job.runTo(position, PATIENCE);
      job.await("state on the heap and in files", PATIENCE, Scenario::isInBothTiers);

      // Records flow while the checkpoint is written; none of their changes may get into it.
      CompletableFuture<String> checkpoint = job.checkpoint();
      job.runTo(position + STEP, PATIENCE);
      checkpoint.get();
      assertThat(job.read()).matches(Scenario::isInBothTiers, "in both tiers");

      int attempts = job.gate().starts().size();
      job.gate().failAt(position + 2 * STEP);
      job.await("a restart", PATIENCE, reading -> job.gate().starts().size() > attempts);
      assertThat(job.gate().starts().get(attempts))
          .as("the position that was restored")
          .isBetween(position, position + STEP);
    }

    private static boolean isInBothTiers(Reading reading) {
      return reading.heapEntries > 0 && reading.spilledEntries > 0 && reading.fileBytes > 0;
    }
  }
}
