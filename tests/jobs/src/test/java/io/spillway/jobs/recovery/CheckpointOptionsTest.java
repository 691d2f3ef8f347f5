package io.spillway.jobs.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.LocalCluster;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checkpoints and a failover under each of Flink's options, with small state in both tiers. */
class CheckpointOptionsTest {
  private static final int PARALLELISM = 2;

  /** Flink gives each of a subtask's streams a file of its own. */
  private static final int STREAMS = 4;

  private static final String PREFIX = "execution.checkpointing.";

  private static LocalCluster cluster;

  @TempDir Path checkpoints;

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = new LocalCluster(Map.of());
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @ParameterizedTest(name = "across checkpoints: {0}")
  @ValueSource(booleans = {false, true})
  void fileMerging(boolean across) throws Exception {
    Settings settings =
        settings()
            .with(PREFIX + "file-merging.enabled", true)
            .with(PREFIX + "file-merging.across-checkpoint-boundary", across);
    try (LedgerJob job = start(settings)) {
      Checkpoint third = checkpointThrice(job);
      int least = across ? PARALLELISM : 3 * PARALLELISM;
      assertThat(third.sharedFiles())
          .hasOnlyElementsOfType(SegmentFileStateHandle.class)
          .map(segment -> ((SegmentFileStateHandle) segment).getFilePath())
          .satisfies(
              files ->
                  assertThat(Set.copyOf(files))
                      .hasSizeBetween(least, least * STREAMS)
                      .hasSizeLessThan(files.size()));

      job.failOver().checkpoint().assertIncremental();
      job.failOver().audit();
    }
  }

  @Test
  void unalignedCheckpoints() throws Exception {
    try (LedgerJob job = start(settings().with(PREFIX + "unaligned.enabled", true))) {
      // A savepoint is always aligned, so the ledger has caught up once one is taken.
      job.fill().savepoint(checkpoints, SavepointFormatType.NATIVE);
      job.checkpoint().assertFull();
      for (int round = 0; round < 2; round++) {
        job.change().savepoint(checkpoints, SavepointFormatType.NATIVE);
        Brakes.onRecords = true;
        Checkpoint overtaking = job.change().checkpoint().assertIncremental();
        Brakes.release();
        assertThat(overtaking.stats.getPersistedData()).as("bytes in flight").isPositive();
      }
      job.failOver().audit();
    }
  }

  @Test
  void compression() throws Exception {
    Checkpoint plain;
    try (LedgerJob job = start(settings().with("state.backend.spillable.compression", false))) {
      plain = checkpointThrice(job);
    }
    try (LedgerJob job = start(settings())) {
      Checkpoint compressed = checkpointThrice(job);
      assertThat(bytesOnDisk(compressed)).isLessThan(bytesOnDisk(plain) / 2);

      job.failOver().checkpoint().assertIncremental();
      job.audit();
    }
  }

  @Test
  void concurrentCheckpoints() throws Exception {
    Settings settings =
        settings()
            .with(PREFIX + "max-concurrent-checkpoints", 3)
            .with(PREFIX + "timeout", "60 s")
            // A few changes compress worse than the whole, which would blur the comparison.
            .with("state.backend.spillable.compression", false);
    try (LedgerJob job = start(settings)) {
      job.fill().checkpoint().assertFull();
      Brakes.onCheckpoints = true;
      List<CompletableFuture<String>> pending = new ArrayList<>();
      while (pending.size() < 3) {
        pending.add(job.change().startCheckpoint());
        job.awaitPending(pending.size(), 1 + PARALLELISM);
      }
      Brakes.release();
      // The last has given up waiting for the other two, which could yet have been aborted.
      job.completed(pending.get(2)).assertIncremental().assertChainOf(2);

      job.failOver().checkpoint().assertIncremental();
      job.failOver().audit();
    }
  }

  @Test
  void localRecovery() throws Exception {
    try (LocalCluster local =
        new LocalCluster(Map.of("execution.state-recovery.from-local", "true"))) {
      Path retained;
      Settings settings = settings().with("execution.state-recovery.from-local", true);
      try (LedgerJob job = new LedgerJob(local, Plan.SMALL, settings)) {
        Checkpoint third = checkpointThrice(job);
        Path shared = third.directory.resolveSibling("shared");
        assertThat(third.sharedFiles()).hasOnlyElementsOfType(FileStateHandle.class);

        Path hidden = Files.move(shared, checkpoints.resolve("hidden"));
        job.failOver();
        Files.move(hidden, shared);

        retained = job.checkpoint().assertIncremental().assertChainOf(4).directory;
      }
      // A new job has no local copy, so it shows that the remote files are complete too.
      try (LedgerJob job = new LedgerJob(local, Plan.SMALL, settings.from(retained))) {
        job.audit();
      }
    }
  }

  @Test
  void checkpointsThatAreNotIncremental() throws Exception {
    try (LedgerJob job = start(settings().with(PREFIX + "incremental", false))) {
      job.fill().checkpoint().assertFull();
      assertThat(job.change().checkpoint().assertFull().sharedFiles()).isEmpty();
      assertThat(job.failOver().checkpoint().assertFull().sharedFiles()).isEmpty();
      job.audit();
    }
  }

  private static Checkpoint checkpointThrice(LedgerJob job) throws Exception {
    job.fill().checkpoint().assertFull();
    job.change().checkpoint().assertIncremental();
    return job.change().checkpoint().assertIncremental().assertChainOf(3);
  }

  private static long bytesOnDisk(Checkpoint checkpoint) {
    File[] files = checkpoint.directory.resolveSibling("shared").toFile().listFiles();
    assertThat(files).hasSameSizeAs(checkpoint.sharedFiles());
    return Arrays.stream(files).mapToLong(File::length).sum();
  }

  private Settings settings() {
    return new Settings(checkpoints, PARALLELISM)
        .with("state.backend.spillable.mode", "random")
        .with("restart-strategy.fixed-delay.attempts", 2)
        // Small files would otherwise be kept inside the metadata.
        .with(PREFIX + "data-inline-threshold", 0);
  }

  private static LedgerJob start(Settings settings) throws Exception {
    return new LedgerJob(cluster, Plan.SMALL, settings);
  }
}
