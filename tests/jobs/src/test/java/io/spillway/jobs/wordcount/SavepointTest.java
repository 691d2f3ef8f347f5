package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A savepoint of three times the heap can only be written and read by streaming it. */
class SavepointTest {
  @Test
  void canonicalSavepointLargerThanTheHeapIsTakenAndRestored(@TempDir Path directory)
      throws Exception {
    Fork jobs = Fork.java(Large.HEAP_MEGABYTES, Scenario.class, directory.toString());

    assertThat(jobs.assertExactCounts().linesWith("Spillway started for")).hasSize(2);
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      long halfUpdated = Large.WORDS + Large.WORDS / 2;
      String savepoint;
      try (EmbeddedJob job = Large.embed(Map.of())) {
        job.runTo(halfUpdated, PATIENCE);
        savepoint = job.savepoint(Path.of(args[0]));
      }
      File[] files = new File(URI.create(savepoint)).listFiles();
      assertThat(Arrays.stream(files).mapToLong(File::length).sum())
          .isGreaterThan(3 * Runtime.getRuntime().maxMemory());

      try (EmbeddedJob job = Large.embed(Map.of("execution.state-recovery.path", savepoint))) {
        WordCount.confirm(Large.SCRIPT, job.finish());
        assertThat(job.gate().starts()).containsExactly(halfUpdated);
      }
    }
  }
}
