package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import java.util.Map;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A short job for each pair of Flink and Java, which the build chooses. */
@Tag("versions")
class VersionTest {
  @Test
  void jobSpillsCheckpointsAndRestores() throws Exception {
    Fork job = Fork.java(Fork.property("classpath.job"), Large.HEAP_MEGABYTES, Scenario.class);

    assertThat(job.assertExactCounts().output)
        .containsSubsequence(
            "Spilling began for",
            "Failing on purpose",
            "restored state starts in the store",
            result(Fork.property("flink.version")));
  }

  private static String result(String flink) {
    return "Result: restored on Flink " + flink + ", Java " + Runtime.version().feature() + ".";
  }

  static final class Scenario {
    private static final int WORDS = Large.WORDS / 4;
    private static final int MANAGED_MEGABYTES = 16;

    public static void main(String[] args) throws Exception {
      Script script = new Script(WORDS, Large.LETTERS, 1);
      Map<String, String> settings =
          Map.of(
              "execution.checkpointing.interval", "10000 d",
              "restart-strategy.type", "fixed-delay",
              "restart-strategy.fixed-delay.attempts", "1",
              "restart-strategy.fixed-delay.delay", "100 ms");
      try (EmbeddedJob job =
          WordCount.embed(script, Backend.SPILLWAY, MANAGED_MEGABYTES, settings)) {
        job.runTo(WORDS, PATIENCE);
        job.await(
            "state on the heap and in files",
            PATIENCE,
            reading -> reading.heapEntries > 0 && reading.fileBytes > 0);
        job.checkpoint().get();
        job.gate().failAt(WORDS + WORDS / 4);
        job.await("a restart", PATIENCE, reading -> job.gate().starts().size() > 1);

        WordCount.confirm(script, job.finish());
        assertThat(job.gate().starts()).containsExactly(0L, (long) WORDS);
        System.out.println(result(EnvironmentInformation.getVersion()));
      }
    }
  }
}
