package io.spillway.jobs.soak.cluster;

import static io.spillway.jobs.soak.cluster.RemoteLedger.Placement.IN_LIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.recovery.Pipeline;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Many failovers in one TaskManager leave nothing behind. They come in cycles of four, which cancel
 * the ledger in a checkpoint, in a savepoint, in a restore and at rest.
 */
@OnCluster
class FailoverTest {
  private static final int FAILOVERS_PER_CYCLE = 4;
  private static final int CYCLES = Sizes.of("cycles", 2, 25);
  private static final int WARM_UP_CYCLES = Sizes.of("warm-up", 1, 5);

  /** About 40 MB, which is over twice a slot's managed memory. */
  private static final Plan PLAN = new Plan(4_000, 8_192, 2_048, 384);

  private static final long SLOT_BYTES = TaskManager.SMALL_SLOT_MEGABYTES << 20;
  private static final String LOCAL_RECOVERY = "execution.state-recovery.from-local";
  private static final String STORE_CLASS = "io.spillway.bridge.NativeStore";

  @TempDir Path work;
  @TempDir Path local;
  @TempDir Path stalls;

  private TaskManager taskManager;
  private RemoteLedger job;
  private int cancelledSnapshots;
  private int cancelledRestores;

  @Test
  void nothingPilesUp(Session session) throws Exception {
    Map<String, String> own =
        Map.of(
            StallingFileSystem.DIRECTORY,
            stalls.toString(),
            LOCAL_RECOVERY,
            "true",
            "cluster.io-pool.size",
            "1");
    Settings settings =
        new Settings(work.resolve("checkpoints"), 1)
            .with(LOCAL_RECOVERY, true)
            .with("state.backend.spillable.mode", "random")
            .with("restart-strategy.fixed-delay.attempts", CYCLES * FAILOVERS_PER_CYCLE);
    try (TaskManager started = TaskManager.small(session, local, own);
        RemoteLedger submitted = submitAsSecondJob(session, settings)) {
      taskManager = started;
      job = submitted;
      job.runTo(PLAN.endOf(0)).checkpoint();
      long ofTheFirstJob = cancellationsWhile("RUNNING");
      runCycles(1, WARM_UP_CYCLES);
      Footprint warm = new Footprint(taskManager, local);
      runCycles(WARM_UP_CYCLES + 1, CYCLES);

      // This comes before any forced collection, which a job could not count on.
      Await.untilAsserted(() -> assertFlat(warm, new Footprint(taskManager, local)));
      System.out.printf(
          "%sAfter %d failovers: %s%n%sAfter %d, of which %d in a snapshot and %d in a restore:"
              + " %s%n",
          Sizes.RESULT,
          WARM_UP_CYCLES * FAILOVERS_PER_CYCLE,
          warm,
          Sizes.RESULT,
          cancellationsWhile("RUNNING") - ofTheFirstJob + cancellationsWhile("INITIALIZING"),
          cancelledSnapshots,
          cancelledRestores,
          new Footprint(taskManager, local));
      assertThat(cancellationsWhile("INITIALIZING")).isEqualTo(CYCLES);
      assertThat(cancellationsWhile("RUNNING") - ofTheFirstJob)
          .isEqualTo((FAILOVERS_PER_CYCLE - 1) * CYCLES);
      Await.untilAsserted(
          () -> assertThat(taskManager.liveObjects(STORE_CLASS)).as("stores").isOne());

      long otherLoaders = taskManager.classLoadersOfJobs() - 1;
      job.audit();
      Await.untilAsserted(() -> assertNothingIsLeft(otherLoaders));
    }
  }

  /**
   * With local recovery, a task starts the threads of Flink's I/O pool, which keep its class loader
   * for good. The pool has one thread here, and a job on hashmap is the one to start it.
   */
  private RemoteLedger submitAsSecondJob(Session session, Settings settings) throws Exception {
    Settings hashmap =
        new Settings(work.resolve("first"), 1).on(Backend.HASHMAP).with(LOCAL_RECOVERY, true);
    try (RemoteLedger first = new RemoteLedger(session, work, PLAN, hashmap, IN_LIB)) {
      first.runTo(30).checkpoint().runTo(60).checkpoint();
    }
    return new RemoteLedger(session, work, PLAN, settings, IN_LIB);
  }

  /**
   * Flink's pools and the JIT compiler never quite stop growing. At the full size, their allowance
   * is less than one of anything for each failover. What is Spillway's own gets none at any size.
   */
  private static void assertFlat(Footprint warm, Footprint now) {
    assertSoftly(
        softly -> {
          softly
              .assertThat(now.anonymousBytes - warm.anonymousBytes)
              .as("new anonymous memory")
              .isLessThan(6 * SLOT_BYTES);
          softly.assertThat(now.threads - warm.threads).as("new threads").isLessThan(20);
          softly.assertThat(now.descriptors - warm.descriptors).as("new descriptors").isLessThan(8);
          softly.assertThat(now.mappings - warm.mappings).as("new mappings").isLessThan(80);
          softly.assertThat(now.localCopies).as("local copies").isOne();
          softly
              .assertThat(now.filesOutsideLocalCopies)
              .as("other files")
              .isLessThanOrEqualTo(warm.filesOutsideLocalCopies);
          softly.assertThat(now.diskBytes).as("bytes on disk").isLessThan(2 * warm.diskBytes);
          softly.assertThat(now.spillFiles).as("spill files").isOne();
          softly.assertThat(now.mappedSpillFiles).as("mapped spill files").isOne();
          // The heap monitor's, and the store's that tends its files.
          softly.assertThat(now.spillwayThreads).as("Spillway's threads").isBetween(1L, 2L);
        });
  }

  private void assertNothingIsLeft(long otherLoaders) throws Exception {
    Footprint end = new Footprint(taskManager, local);
    assertThat(end.spillFiles + end.mappedSpillFiles).as("spill files").isZero();
    assertThat(end.localCopies).as("local copies").isZero();
    assertThat(end.spillwayThreads).as("Spillway's threads").isZero();
    assertThat(taskManager.classLoadersOfJobs())
        .as("class loaders of jobs")
        .isEqualTo(otherLoaders);
  }

  /**
   * Goes by the TaskManager's own account. A task that meets the source's failure first skips
   * CANCELING.
   */
  private long cancellationsWhile(String state) throws IOException {
    return taskManager
        .log()
        .lines()
        .filter(line -> line.contains("- " + Pipeline.LEDGER + " (1/1)#"))
        .filter(line -> line.contains("switched from " + state + " to CANCEL"))
        .count();
  }

  private void runCycles(int first, int last) throws Exception {
    for (int cycle = first; cycle <= last; cycle++) {
      runCycle(cycle);
    }
  }

  /** Takes the job a step further through its rounds, and ends with a checkpoint there. */
  private void runCycle(int cycle) throws Exception {
    long changes = PLAN.endOf(Plan.LAST_ROUND) - PLAN.endOf(0);
    long position = PLAN.endOf(0) + changes * cycle / CYCLES;

    failInSnapshot(position, job::startCheckpoint);
    failInSnapshot(position, job::startSavepoint);

    Stall reads = Stall.ofReads(stalls);
    reads.arm(2 * SLOT_BYTES);
    job.runTo(position).failOver();
    job.await("the restore to stall", reads::isReached);
    job.await("the restore to spill", () -> !taskManager.spillFiles().isEmpty());
    job.failOver();
    job.await("the restore to be cancelled", reads::takeCancellation);
    cancelledRestores++;

    job.awaitRunning().runTo(position).checkpoint();
  }

  private void failInSnapshot(long position, Supplier<CompletableFuture<?>> start)
      throws Exception {
    job.runTo(position);
    Stall writes = Stall.ofWrites(stalls);
    // With many cycles, little changes in each, and an incremental checkpoint's files are small.
    writes.arm(16 << 10);
    CompletableFuture<?> snapshot = start.get();
    job.await("the snapshot to stall", () -> writes.isReached() || snapshot.isDone());
    assertThat(snapshot).as("the stalled snapshot").isNotDone();
    assertThat(taskManager.spillFiles()).isNotEmpty();
    job.failOver();
    job.await("the snapshot to be cancelled", writes::takeCancellation);
    job.await("the snapshot to fail", snapshot::isCompletedExceptionally);
    job.awaitRunning();
    cancelledSnapshots++;
  }
}
