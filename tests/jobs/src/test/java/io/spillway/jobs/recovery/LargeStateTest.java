package io.spillway.jobs.recovery;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Snapshots of five times the heap. One job builds the state and leaves a snapshot of each kind.
 * Each test takes one of these through a series of jobs, the last of which audits all state.
 */
class LargeStateTest {
  private static final int HEAP_MEGABYTES = 96;
  private static final int HASHMAP_HEAP_MEGABYTES = 1024;
  private static final String CLAIM_MODE = "execution.state-recovery.claim-mode";

  @TempDir static Path origin;
  @TempDir Path work;

  @BeforeAll
  static void buildState() throws Exception {
    fork(HEAP_MEGABYTES, Step.BUILD_AND_FAIL_OVER, origin).assertSuccess();
  }

  @Test
  void retainedCheckpointsRescaleAndAreNotNeededOnceRestoredWithoutClaim() throws Exception {
    fork(HEAP_MEGABYTES, Step.RESCALE_AND_DELETE_THE_ORIGINAL, work).assertSuccess();
  }

  @Test
  void nativeSavepointIsMovedRescaledAndClaimed() throws Exception {
    fork(HEAP_MEGABYTES, Step.MOVE_RESCALE_AND_CLAIM, work).assertSuccess();
  }

  @Test
  @Tag("long")
  void canonicalSavepointGoesToRocksDbAndBack() throws Exception {
    Fork jobs = fork(HEAP_MEGABYTES, Step.TO_ROCKSDB_AND_BACK, work).assertSuccess();

    assertThat(jobs.linesWith("Spillway started for")).as("subtasks of the way back").hasSize(1);
  }

  @Test
  @Tag("long")
  void canonicalSavepointGoesToHashmapAndBack() throws Exception {
    Fork there = fork(HASHMAP_HEAP_MEGABYTES, Step.TO_HASHMAP, work).assertSuccess();
    assertThat(there.output).doesNotContain("Spillway started for");

    fork(HEAP_MEGABYTES, Step.BACK_FROM_HASHMAP, work).assertSuccess();
  }

  @Test
  void jobThatRanOutOfMemoryOnHashmapGoesOnFromItsCheckpoint() throws Exception {
    Fork died = fork(HEAP_MEGABYTES, Step.OUTGROW_HASHMAP, work);
    assertThat(died.exitCode).isNotZero();
    assertThat(died.output).contains("OutOfMemoryError: Java heap space");

    fork(HEAP_MEGABYTES, Step.GO_ON_FROM_HASHMAP, work).assertSuccess();
  }

  private static Fork fork(int heapMegabytes, Step step, Path work) throws Exception {
    return Fork.java(
        heapMegabytes, Scenario.class, step.name(), origin.toString(), work.toString());
  }

  /** What one JVM does. */
  private enum Step {
    BUILD_AND_FAIL_OVER(Scenario::buildAndFailOver),
    RESCALE_AND_DELETE_THE_ORIGINAL(Scenario::rescaleAndDeleteTheOriginal),
    MOVE_RESCALE_AND_CLAIM(Scenario::moveRescaleAndClaim),
    TO_ROCKSDB_AND_BACK(Scenario::toRocksDbAndBack),
    TO_HASHMAP(scenario -> scenario.convertOn(Backend.HASHMAP)),
    BACK_FROM_HASHMAP(Scenario::auditConverted),
    OUTGROW_HASHMAP(Scenario::outgrowHashmap),
    GO_ON_FROM_HASHMAP(Scenario::goOnFromHashmap);

    private final ThrowingConsumer<Scenario, Exception> action;

    Step(ThrowingConsumer<Scenario, Exception> action) {
      this.action = action;
    }
  }

  static final class Scenario {
    private final LocalCluster cluster;
    private final Path origin;
    private final Path work;

    private Scenario(LocalCluster cluster, Path origin, Path work) {
      this.cluster = cluster;
      this.origin = origin;
      this.work = work;
    }

    public static void main(String[] args) throws Exception {
      try (LocalCluster cluster = new LocalCluster(Map.of())) {
        Scenario scenario = new Scenario(cluster, Path.of(args[1]), Path.of(args[2]));
        Step.valueOf(args[0]).action.accept(scenario);
      }
    }

    private void buildAndFailOver() throws Exception {
      try (LedgerJob job = start(settings(2))) {
        job.fill().checkpoint().assertFull();
        job.assertFiveTimesTheHeap();
        job.change().checkpoint().assertIncremental();
        Files.move(job.savepoint(work, NATIVE), origin.resolve("native"));
        Files.move(job.savepoint(work, CANONICAL), origin.resolve("canonical"));
        job.change().checkpoint().assertIncremental().assertChainOf(3);
        job.failOver().checkpoint().assertIncremental().assertChainOf(4);
      }
    }

    private void rescaleAndDeleteTheOriginal() throws Exception {
      Path retained = latestCheckpoint(origin);
      for (int parallelism : new int[] {3, 1}) {
        try (LedgerJob job = start(settings(parallelism).from(retained))) {
          job.assertFiveTimesTheHeap();
          job.change().checkpoint().assertFull();
          Checkpoint second = job.change().checkpoint().assertIncremental();
          assertThat(second.handles).hasSize(parallelism);
          retained = second.directory;
        }
      }
      // Only at the same parallelism could the job build on the files that it does not own.
      try (LedgerJob job = start(settings(1).from(retained).with(CLAIM_MODE, "NO_CLAIM"))) {
        job.assertFiveTimesTheHeap();
        job.change().checkpoint().assertFull();
        FileUtils.deleteDirectory(retained.getParent().toFile());
        job.failOver().audit();
      }
    }

    private void moveRescaleAndClaim() throws Exception {
      Path moved = Files.move(origin.resolve("native"), work.resolve("moved"));
      try (LedgerJob job = start(settings(3).from(moved))) {
        job.assertFiveTimesTheHeap();
        job.audit();
      }
      Path retained;
      try (LedgerJob job = start(settings(2).from(moved).with(CLAIM_MODE, "CLAIM"))) {
        job.change().checkpoint().assertFull();
        retained = job.change().checkpoint().assertIncremental().directory;
      }
      assertThat(moved.resolve("_metadata")).as("the claimed savepoint").doesNotExist();
      auditFrom(retained, 2);
    }

    private void toRocksDbAndBack() throws Exception {
      convertOn(Backend.ROCKSDB);
      auditConverted();
    }

    private void convertOn(Backend backend) throws Exception {
      Settings settings = settings(2).on(backend).from(origin.resolve("canonical"));
      // In a slot's few megabytes, RocksDB would spend its time on compaction.
      try (LedgerJob job = start(settings.with("state.backend.rocksdb.memory.managed", false))) {
        // Three rounds, so that it reads and changes what Spillway has changed before.
        job.change().change().change();
        Files.move(job.savepoint(work, CANONICAL), work.resolve("converted"));
      }
    }

    private void auditConverted() throws Exception {
      auditFrom(work.resolve("converted"), 1);
    }

    private void outgrowHashmap() throws Exception {
      try (LedgerJob job = start(settings(2).on(Backend.HASHMAP))) {
        long stride = Plan.LARGE.roundLength() / 2;
        for (long position = stride; position <= Plan.LARGE.endOf(0); position += stride) {
          job.runTo(position).startCheckpoint().get();
        }
      }
    }

    private void goOnFromHashmap() throws Exception {
      try (LedgerJob job = start(settings(2).from(latestCheckpoint(work)))) {
        job.fill().assertFiveTimesTheHeap();
        job.audit();
      }
    }

    private void auditFrom(Path snapshot, int parallelism) throws Exception {
      try (LedgerJob job = start(settings(parallelism).from(snapshot))) {
        job.assertFiveTimesTheHeap();
        job.audit();
      }
    }

    private Settings settings(int parallelism) {
      return new Settings(work.resolve("checkpoints"), parallelism);
    }

    private LedgerJob start(Settings settings) throws Exception {
      return new LedgerJob(cluster, Plan.LARGE, settings);
    }

    /** Finds it as an operator would, in a directory that one job has written to. */
    private static Path latestCheckpoint(Path directory) throws IOException {
      try (Stream<Path> files = Files.walk(directory.resolve("checkpoints"))) {
        return files
            .filter(file -> file.endsWith("_metadata"))
            .map(Path::getParent)
            .max(Comparator.comparingInt(Scenario::numberOf))
            .orElseThrow();
      }
    }

    private static int numberOf(Path checkpoint) {
      return Integer.parseInt(checkpoint.getFileName().toString().substring("chk-".length()));
    }
  }
}
