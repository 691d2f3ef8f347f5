package io.spillway.jobs.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Gate;
import io.spillway.jobs.harness.JarTool;
import io.spillway.jobs.harness.LocalCluster;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code java -jar} on the checkpoints of real jobs. */
class ToolTest {
  private static final String PREFIX = "execution.checkpointing.";
  private static final List<Backend> PEERS = List.of(Backend.HASHMAP, Backend.ROCKSDB);

  private static LocalCluster cluster;

  @TempDir Path work;

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = new LocalCluster(Map.of());
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @Test
  void rescaledChainLargerThanTheToolsHeapGoesToHashmapAndRocksDb() throws Exception {
    // The large map alone, which lies in one key group, is about twice the tool's heap.
    Plan plan = new Plan(8_000, 1_024, 8_192, 512);
    Checkpoint last;
    try (LedgerJob job = new LedgerJob(cluster, plan, settings(2))) {
      last = job.fill().checkpoint();
    }
    try (LedgerJob job = new LedgerJob(cluster, plan, settings(3).from(last.directory))) {
      job.change().checkpoint().assertFull();
      job.change().checkpoint();
      last = job.change().change().checkpoint().assertIncremental().assertChainOf(3);
    }
    assertThat(last.stats.getStateSize()).isGreaterThan(2L * JarTool.HEAP_MEGABYTES << 20);

    assertThat(JarTool.run("verify", last.directory).assertSuccess().output)
        .contains("checksums match: " + (last.sharedFiles().size() + last.handles.size()));
    assertThat(JarTool.run("inspect", last.directory).assertSuccess().output)
        .contains("Operator 'Ledger'", "State 'history' (list)", "entries: 8,000", "(timers)");
    Path savepoint = export(last.directory);

    for (Backend peer : PEERS) {
      try (LedgerJob job = new LedgerJob(cluster, plan, on(peer, savepoint))) {
        job.audit();
      }
    }
  }

  /** Flink takes no canonical savepoint of such a job, so this is its only way out. */
  @Test
  void stateV2JobWithItsOwnTypesGoesToHashmapAndRocksDb() throws Exception {
    JobGraph first = AsyncTally.job(settings(2));
    JobID id = first.getJobID();
    Gate gate = cluster.submit(first);
    String checkpoint = null;
    for (int lap = 1; lap < AsyncTally.LAPS; lap++) {
      gate.allow(lap * AsyncTally.KEYS);
      long deadline = System.nanoTime() + Fork.PATIENCE.toNanos();
      while (gate.position() < lap * AsyncTally.KEYS || !cluster.allTasksRun(id)) {
        assertThat(deadline - System.nanoTime()).as("patience").isPositive();
        Thread.sleep(20);
      }
      checkpoint = cluster.flink.triggerCheckpoint(id).get(1, TimeUnit.MINUTES);
    }
    cluster.flink.cancelJob(id);
    cluster.flink.requestJobResult(id).get(1, TimeUnit.MINUTES);
    Path savepoint = export(Path.of(URI.create(checkpoint)));

    for (Backend peer : PEERS) {
      JobGraph job = AsyncTally.job(on(peer, savepoint));
      cluster.submit(job).open();
      Long checked =
          cluster
              .flink
              .requestJobResult(job.getJobID())
              .get(2, TimeUnit.MINUTES)
              .toJobExecutionResult(getClass().getClassLoader())
              .getAccumulatorResult(AsyncTally.CHECKED);
      assertThat(checked).as("keys checked in the last lap on %s", peer).isEqualTo(AsyncTally.KEYS);
    }
  }

  @Test
  void mergedAndCompressedFilesAreExported() throws Exception {
    Settings settings =
        settings(2)
            .with(PREFIX + "file-merging.enabled", true)
            .with(PREFIX + "snapshot-compression", true);
    Path savepoint;
    try (LedgerJob job = new LedgerJob(cluster, Plan.SMALL, settings)) {
      job.fill().checkpoint();
      Path checkpoint = job.change().checkpoint().assertIncremental().directory;
      JarTool.run("verify", checkpoint).assertSuccess();
      savepoint = export(checkpoint);
    }

    try (LedgerJob job = new LedgerJob(cluster, Plan.SMALL, on(Backend.ROCKSDB, savepoint))) {
      job.audit();
    }
  }

  @Test
  void recordsInFlightAreNotDroppedAndNativeSavepointsHaveNone() throws Exception {
    Settings settings = settings(2).with(PREFIX + "unaligned.enabled", true);
    Path aligned;
    try (LedgerJob job = new LedgerJob(cluster, Plan.SMALL, settings)) {
      aligned = job.fill().savepoint(work, SavepointFormatType.NATIVE);
      Brakes.onRecords = true;
      Checkpoint overtaking = job.change().checkpoint();
      Brakes.release();

      Fork refused = JarTool.run("export", overtaking.directory, work.resolve("refused"));
      assertThat(refused.exitCode).isEqualTo(3);
      assertThat(refused.output).contains("records in flight", "--type native");
    }

    Settings onHashmap = on(Backend.HASHMAP, export(aligned));
    try (LedgerJob job = new LedgerJob(cluster, Plan.SMALL, onHashmap)) {
      job.audit();
    }
  }

  @Test
  void helpNeedsNoFlinkAndTheCommandsNameTheOneTheyNeed() throws Exception {
    assertThat(JarTool.runOn(null, "export", "--help").assertSuccess().output)
        .contains("Exit codes");
    assertThat(JarTool.runOn(null, "--version").assertSuccess().output)
        .containsPattern("(?m)^Spillway \\d+\\.\\d+\\.\\d+$");
    assertFails(JarTool.runOn(null), 2, "See --help");
    assertFails(JarTool.runOn(null, "verify", work), 2, "FLINK_HOME is not set");
    assertFails(JarTool.runOn(work.toString(), "verify", work), 2, "no Flink in " + work);

    Path lib = Files.createDirectories(work.resolve("oldest/lib"));
    for (String entry : Fork.property("classpath.oldest").split(File.pathSeparator, -1)) {
      Files.createSymbolicLink(
          lib.resolve(entry.hashCode() + new File(entry).getName()), Path.of(entry));
    }
    try (LedgerJob job = new LedgerJob(cluster, Plan.SMALL, settings(1))) {
      Path newer = job.runTo(30).checkpoint().directory;
      assertFails(JarTool.runOn(lib.getParent().toString(), "verify", newer), 1, "a later Flink");
    }
  }

  private static void assertFails(Fork run, int exitCode, String message) {
    assertThat(run.output).contains(message);
    assertThat(run.exitCode).isEqualTo(exitCode);
  }

  /** Deletes all checkpoints afterwards, so that the savepoint must stand alone. */
  private Path export(Path snapshot) throws Exception {
    Path savepoint = work.resolve("exported");
    JarTool.run("export", snapshot, savepoint).assertSuccess();
    FileUtils.deleteDirectory(work.resolve("checkpoints").toFile());
    return savepoint;
  }

  private Settings on(Backend peer, Path savepoint) {
    return settings(2).on(peer).from(savepoint).with("state.backend.rocksdb.memory.managed", false);
  }

  private Settings settings(int parallelism) {
    // Small files would otherwise be kept inside the metadata.
    return new Settings(work.resolve("checkpoints"), parallelism)
        .with(PREFIX + "data-inline-threshold", 0);
  }
}
