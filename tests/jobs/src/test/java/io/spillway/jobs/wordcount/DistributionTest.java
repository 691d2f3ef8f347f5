package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Installs Spillway as a user would: one jar, in lib or in the job's own, and one option. */
@Tag("distribution")
class DistributionTest {
  @Test
  @Tag("gate")
  void oneJarAndOneOptionMakeRealClusterSpill(@TempDir Path directory) throws Exception {
    try (FlinkDistribution flink = new FlinkDistribution(directory)) {
      flink.install("spillway.jar");
      flink.settings.put("state.backend.type", "io.spillway.SpillableStateBackendFactory");
      shrinkTaskManager(flink);
      flink.startCluster();

      FutureTask<Fork> job = new FutureTask<>(() -> submit(flink, directory));
      new Thread(job).start();
      boolean sawSpillFile = false;
      while (!job.isDone()) {
        sawSpillFile = sawSpillFile || Scratch.spillFilesUnder(flink.temporaryFiles.toFile()) > 0;
        Thread.sleep(100);
      }

      job.get().assertExactCounts();
      assertThat(flink.taskManagerLog())
          .containsSubsequence("Spillway started for", "Spilling began for");
      assertThat(sawSpillFile).as("a spill file in Flink's temporary directory").isTrue();
    }
  }

  /** Each submission has a class loader of its own, which loads the native library again. */
  @Test
  void backendInsideTheJobsJarSpillsAndRestoresOnEverySubmission(@TempDir Path directory)
      throws Exception {
    try (FlinkDistribution flink = new FlinkDistribution(directory)) {
      shrinkTaskManager(flink);
      flink.startCluster();

      List<String> expectedLog = new ArrayList<>();
      for (int submission = 0; submission < 2; submission++) {
        submitBundled(flink, directory).assertExactCounts();
        expectedLog.addAll(
            List.of(
                "Spillway started for",
                "Spilling began for",
                "Failing on purpose",
                "restored state starts in the store"));
        assertThat(flink.taskManagerLog()).containsSubsequence(expectedLog);
      }
    }
  }

  private static Fork submitBundled(FlinkDistribution flink, Path directory) throws Exception {
    int words = Large.WORDS / 6;
    return flink.run(
        "flink",
        "run",
        "-Dstate.backend.type=" + Backend.SPILLWAY.type(),
        "-Dexecution.checkpointing.interval=1s",
        "-Dexecution.checkpointing.min-pause=1s",
        "-Dexecution.checkpointing.dir=file://" + directory.resolve("checkpoints"),
        // Only the planned failure may restart the job.
        "-Drestart-strategy.type=fixed-delay",
        "-Drestart-strategy.fixed-delay.attempts=1",
        "-Drestart-strategy.fixed-delay.delay=100ms",
        "--class",
        WordCount.class.getName(),
        Fork.property("bundled.jar"),
        "--words=" + words,
        "--letters=" + Large.LETTERS,
        "--fail-after=" + words);
  }

  private static void shrinkTaskManager(FlinkDistribution flink) {
    flink.settings.remove("taskmanager.memory.process.size");
    flink.settings.put("taskmanager.memory.framework.heap.size", Large.HEAP_MEGABYTES / 2 + "m");
    flink.settings.put("taskmanager.memory.task.heap.size", Large.HEAP_MEGABYTES / 2 + "m");
    flink.settings.put("taskmanager.memory.managed.size", Large.MANAGED_MEGABYTES + "m");
  }

  private static Fork submit(FlinkDistribution flink, Path directory) throws Exception {
    return flink.run(
        "flink",
        "run",
        "-Dexecution.checkpointing.interval=5s",
        "-Dexecution.checkpointing.min-pause=5s",
        "-Dexecution.checkpointing.dir=file://" + directory.resolve("checkpoints"),
        // A restart would hide a wrong count.
        "-Drestart-strategy.type=none",
        "--class",
        WordCount.class.getName(),
        Fork.property("job.jar"),
        "--words=" + Large.WORDS,
        "--letters=" + Large.LETTERS,
        "--update-passes=1");
  }
}
