package io.spillway.jobs.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Gate;
import io.spillway.jobs.harness.LocalCluster;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.checkpoint.CheckpointStatsHistory;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;

/** A running {@link Ledger}, which a test takes through its rounds, checkpoints and failures. */
final class LedgerJob implements AutoCloseable {
  private static final long PATIENCE_SECONDS = Fork.PATIENCE.toSeconds();

  private final LocalCluster cluster;
  private final Plan plan;
  private final JobID id;
  private final Gate gate;
  private final CompletableFuture<JobResult> result;
  private int restarts;
  private long checkpointedPosition;

  /** Starts the job, and waits until it has restored whatever it was given. */
  LedgerJob(LocalCluster cluster, Plan plan, Settings settings) throws Exception {
    this.cluster = cluster;
    this.plan = plan;
    JobGraph graph = Pipeline.of(plan, settings, UnaryOperator.identity());
    id = graph.getJobID();
    gate = cluster.submit(graph);
    result = cluster.flink.requestJobResult(id);
    try {
      awaitRunning();
    } catch (Exception e) {
      close();
      throw e;
    }
    // Without this, a job that ignored its snapshot would start afresh and pass every check.
    assertThat(gate.position() > 0).as("restored").isEqualTo(settings.restores());
  }

  /** Lets the source run to a position. The ledger may still be on its way there. */
  LedgerJob runTo(long position) throws Exception {
    gate.allow(position);
    await("record " + position, () -> gate.position() == position);
    return this;
  }

  /** Runs to the end of round 0. */
  LedgerJob fill() throws Exception {
    return runTo(plan.endOf(0));
  }

  /** Runs one round of changes. */
  LedgerJob change() throws Exception {
    return runTo(endOfNextRound());
  }

  CompletableFuture<String> startCheckpoint() {
    checkpointedPosition = gate.position();
    return cluster.flink.triggerCheckpoint(id);
  }

  Checkpoint checkpoint() throws Exception {
    return completed(startCheckpoint());
  }

  /** For any backend's checkpoint. */
  Path checkpointPath() throws Exception {
    CompletableFuture<String> checkpoint = startCheckpoint();
    await("a checkpoint", checkpoint::isDone);
    return Path.of(URI.create(checkpoint.get()));
  }

  Checkpoint completed(CompletableFuture<String> checkpoint) throws Exception {
    await("a checkpoint", checkpoint::isDone);
    String path = checkpoint.get();
    long number = Long.parseLong(path.substring(path.lastIndexOf('-') + 1));
    await("its statistics", () -> history().getCheckpointById(number).getStatus().isCompleted());
    return new Checkpoint((CompletedCheckpointStats) history().getCheckpointById(number));
  }

  /** Waits until {@code count} checkpoints are pending, each written by {@code tasks} tasks. */
  void awaitPending(int count, int tasks) throws Exception {
    await(
        count + " pending checkpoints",
        () -> {
          List<AbstractCheckpointStats> all = history().getCheckpoints();
          return count
              == all.stream()
                  .filter(each -> each.getStatus().isInProgress())
                  .filter(each -> each.getNumberOfAcknowledgedSubtasks() == tasks)
                  .count();
        });
  }

  Path savepoint(Path parent, SavepointFormatType format) throws Exception {
    var savepoint = cluster.flink.triggerSavepoint(id, "file://" + parent, false, format);
    await("a savepoint", savepoint::isDone);
    return Path.of(URI.create(savepoint.get()));
  }

  /** Fails after one more round, and gets there again from the latest checkpoint. */
  LedgerJob failOver() throws Exception {
    long failure = endOfNextRound();
    restarts++;
    gate.failAt(failure);
    awaitRunning();
    assertThat(gate.starts().get(restarts)).as("restored position").isEqualTo(checkpointedPosition);
    return runTo(failure);
  }

  /** Waits for the gauges to show five times the heap in the store, and some of it in files. */
  void assertFiveTimesTheHeap() throws Exception {
    long bytes = 5 * Runtime.getRuntime().maxMemory();
    await(
        bytes + " bytes of state",
        () ->
            cluster.gauge("spilledBytes") + cluster.gauge("heapBytes") >= bytes
                && cluster.gauge("fileBytes") > 0);
  }

  /** Runs the remaining rounds, and checks all state. */
  void audit() throws Exception {
    gate.open();
    Pipeline.assertAudited(plan, outcome());
    assertThat(gate.starts()).as("attempts").hasSize(1 + restarts);
  }

  private long endOfNextRound() {
    long end = gate.position() + plan.roundLength();
    assertThat(end).as("a round of changes").isBetween(plan.endOf(1), plan.endOf(Plan.LAST_ROUND));
    return end;
  }

  private void awaitRunning() throws Exception {
    await("all tasks to run", () -> gate.starts().size() > restarts && cluster.allTasksRun(id));
  }

  private void await(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + Fork.PATIENCE.toNanos();
    while (!condition.call()) {
      if (result.isDone()) {
        outcome();
        throw new IllegalStateException("The job ended before " + what);
      } else if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException("Waited " + PATIENCE_SECONDS + " s for " + what);
      }
      Thread.sleep(20);
    }
  }

  private AccessExecutionGraph status() throws Exception {
    return cluster.flink.getExecutionGraph(id).get();
  }

  private CheckpointStatsHistory history() throws Exception {
    return status().getCheckpointStatsSnapshot().getHistory();
  }

  private JobExecutionResult outcome() throws Exception {
    return result
        .get(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .toJobExecutionResult(getClass().getClassLoader());
  }

  @Override
  public void close() throws Exception {
    Brakes.release();
    if (!result.isDone()) {
      cluster.flink.cancelJob(id);
      result.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
  }
}
