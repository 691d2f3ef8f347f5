package io.spillway.jobs.soak.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.RemoteGate;
import io.spillway.jobs.recovery.Pipeline;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.runtime.rest.messages.JobMessageParameters;
import org.apache.flink.runtime.rest.messages.JobVertexDetailsHeaders;
import org.apache.flink.runtime.rest.messages.JobVertexMessageParameters;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointStatistics.CompletedCheckpointStatistics;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointingStatisticsHeaders;
import org.apache.flink.runtime.rest.messages.job.metrics.JobVertexMetricsHeaders;
import org.apache.flink.runtime.rest.messages.job.metrics.JobVertexMetricsMessageParameters;

/** A ledger on the session's cluster, which a test takes through rounds, snapshots and failures. */
final class RemoteLedger implements AutoCloseable {
  /** Where the TaskManager finds the backend. */
  enum Placement {
    IN_LIB("job.jar"),
    /** A job's own classes come first, so this job never sees the copy in {@code lib}. */
    IN_THE_JOBS_JAR("bundled.jar");

    private final String jarProperty;

    Placement(String jarProperty) {
      this.jarProperty = jarProperty;
    }
  }

  private final Session session;
  private final Plan plan;
  private final Path work;
  private final RemoteGate gate;
  private final JobGraph graph;
  private final JobID id;
  private long attempt;
  private long checkpointedPosition;

  /** Submits the job, and waits until it has restored whatever it was given. */
  RemoteLedger(Session session, Path work, Plan plan, Settings settings, Placement placement)
      throws Exception {
    this.session = session;
    this.plan = plan;
    this.work = work;
    gate = new RemoteGate(Files.createTempDirectory(work, "gate"));
    graph = Pipeline.of(plan, settings, positions -> positions.filter(gate).setParallelism(1));
    for (String jar : new String[] {placement.jarProperty, "test.job.jar"}) {
      graph.addJar(new org.apache.flink.core.fs.Path(Path.of(Fork.property(jar)).toUri()));
    }
    id = session.rest.submitJob(graph).get();
    try {
      awaitRunning();
      // Without this, a job that ignored its snapshot would start afresh and pass every check.
      assertThat(gate.progress().start > 0).as("restored").isEqualTo(settings.restores());
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  /** Lets the source run to a position. The ledger may still be on its way there. */
  RemoteLedger runTo(long position) throws Exception {
    gate.allow(position);
    await("record " + position, () -> gate.progress().position == position);
    return this;
  }

  CompletableFuture<?> startCheckpoint() {
    return session.rest.triggerCheckpoint(id, CheckpointType.CONFIGURED);
  }

  /** The source must be at rest. The ledger has caught up with it afterwards. */
  RemoteLedger checkpoint() throws Exception {
    outcomeOf("a checkpoint", startCheckpoint());
    checkpointedPosition = gate.progress().position;
    return this;
  }

  /** Takes a checkpoint, and returns its URI. */
  String retainCheckpoint() throws Exception {
    long start = System.currentTimeMillis();
    checkpoint();
    await(
        "the checkpoint's statistics",
        () -> latestCheckpoint().filter(each -> each.getTriggerTimestamp() >= start).isPresent());
    return latestCheckpoint().orElseThrow().getExternalPath();
  }

  CompletableFuture<String> startSavepoint() {
    String parent = work.resolve("savepoints").toUri().toString();
    return session.rest.triggerSavepoint(id, parent, SavepointFormatType.CANONICAL);
  }

  Path savepoint() throws Exception {
    return Path.of(URI.create(outcomeOf("a savepoint", startSavepoint())));
  }

  /** Fails the source, and waits until it runs again. The ledger may still be restoring. */
  RemoteLedger failOver() throws Exception {
    gate.fail();
    awaitRestart();
    return this;
  }

  /** Expects one more attempt, from the latest checkpoint. */
  RemoteLedger awaitRestart() throws Exception {
    attempt++;
    await("attempt " + attempt, () -> gate.progress().attempt >= attempt);
    assertThat(gate.progress().start).as("restored position").isEqualTo(checkpointedPosition);
    return this;
  }

  /** Fails if the job has restarted unasked, since a wrong result could hide behind that. */
  RemoteLedger awaitRunning() throws Exception {
    await("attempt " + attempt, () -> gate.progress().attempt >= attempt);
    for (JobVertex vertex : graph.getVertices()) {
      await(vertex.getName() + " to run", () -> runs(vertex));
    }
    return this;
  }

  /** A gauge of the ledger's first subtask, or 0 until the JobManager has fetched it. */
  long gauge(String name) throws Exception {
    var parameters = new JobVertexMetricsMessageParameters();
    address(parameters, graph.getVerticesSortedTopologicallyFromSources().get(1));
    parameters
        .getQueryParameters()
        .iterator()
        .next()
        .resolveFromString("0." + Pipeline.LEDGER + ".spillway." + name);
    return session.ask(JobVertexMetricsHeaders.getInstance(), parameters).getMetrics().stream()
        .mapToLong(metric -> Long.parseLong(metric.getValue()))
        .sum();
  }

  /** Runs the remaining rounds, and checks all state. */
  void audit() throws Exception {
    gate.allow(Long.MAX_VALUE);
    Await.until("the job to end", this::hasEnded);
    Pipeline.assertAudited(plan, result());
    assertNoOtherRestart();
  }

  void await(String what, Callable<Boolean> condition) throws Exception {
    Await.until(
        what,
        () -> {
          if (hasEnded()) {
            result();
            throw new IllegalStateException("The job ended before " + what);
          }
          assertNoOtherRestart();
          return condition.call();
        });
  }

  @Override
  public void close() throws Exception {
    if (!hasEnded()) {
      session.rest.cancel(id).get();
      Await.until("the job to be cancelled", this::hasEnded);
    }
  }

  private <T> T outcomeOf(String what, CompletableFuture<T> operation) throws Exception {
    await(what, operation::isDone);
    return operation.get();
  }

  private Optional<CompletedCheckpointStatistics> latestCheckpoint() throws Exception {
    var parameters = new JobMessageParameters();
    parameters.jobPathParameter.resolve(id);
    return Optional.ofNullable(
        session
            .ask(CheckpointingStatisticsHeaders.getInstance(), parameters)
            .getLatestCheckpoints()
            .getCompletedCheckpointStatistics());
  }

  private boolean runs(JobVertex vertex) throws Exception {
    var parameters = new JobVertexMessageParameters();
    address(parameters, vertex);
    return session.ask(JobVertexDetailsHeaders.getInstance(), parameters).getSubtasks().stream()
        .allMatch(
            task -> task.getAttempt() == attempt && task.getStatus() == ExecutionState.RUNNING);
  }

  private void address(JobVertexMessageParameters parameters, JobVertex vertex) {
    parameters.jobPathParameter.resolve(id);
    parameters.jobVertexIdPathParameter.resolve(vertex.getID());
  }

  private void assertNoOtherRestart() throws Exception {
    assertThat(gate.progress().attempt).as("restarts").isLessThanOrEqualTo(attempt);
  }

  private boolean hasEnded() throws Exception {
    return session.rest.getJobStatus(id).get().isGloballyTerminalState();
  }

  private JobExecutionResult result() throws Exception {
    return session
        .rest
        .requestJobResult(id)
        .get()
        .toJobExecutionResult(getClass().getClassLoader());
  }
}
