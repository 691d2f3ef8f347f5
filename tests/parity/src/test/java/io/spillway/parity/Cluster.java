package io.spillway.parity;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Gate;
import io.spillway.jobs.harness.Gauges;
import io.spillway.jobs.harness.Loopback;
import io.spillway.jobs.harness.Scratch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.util.IOUtils;

/** A cluster of one slot in this JVM, which runs one job at a time. */
final class Cluster implements AutoCloseable {
  /** It only ends a run that hangs. */
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Scratch scratch;
  private final MiniCluster flink;

  Cluster() {
    try {
      scratch = new Scratch();
      Configuration config = EmbeddedJob.defaults(scratch.root());
      config.setString("taskmanager.memory.managed.size", "128m");
      flink =
          new MiniCluster(
              new MiniClusterConfiguration.Builder()
                  .setConfiguration(config)
                  .setCommonBindAddress(Loopback.ADDRESS)
                  .build());
      flink.start();
    } catch (Exception e) {
      throw new AssertionError("The cluster did not start", e);
    }
  }

  void runToEnd(JobGraph job) throws Exception {
    Gate.install().open();
    CompletableFuture<JobResult> result = submit(job);
    try {
      throwIfFailed(result);
    } finally {
      stop(job, result);
    }
  }

  /** Stops a job with a canonical savepoint after so many records, and returns its path. */
  String runToSavepoint(JobGraph job, long records) throws Exception {
    Gate gate = Gate.install();
    gate.allow(records);
    CompletableFuture<JobResult> result = submit(job);
    try {
      long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
      while (gate.position() < records || !allTasksRun(job)) {
        if (result.isDone()) {
          throwIfFailed(result);
        }
        if (System.nanoTime() > deadlineNanos) {
          throw new TimeoutException("The job got only to record " + gate.position());
        }
        Thread.sleep(20);
      }
      String directory = scratch.root().resolve("savepoints").toUri().toString();
      return await(
          flink.triggerSavepoint(job.getJobID(), directory, false, SavepointFormatType.CANONICAL));
    } finally {
      stop(job, result);
    }
  }

  private CompletableFuture<JobResult> submit(JobGraph job) throws Exception {
    Gauges.forget();
    await(flink.submitJob(job));
    return flink.requestJobResult(job.getJobID());
  }

  /** Flink refuses a savepoint until then. */
  private boolean allTasksRun(JobGraph job) throws Exception {
    return await(flink.getExecutionGraph(job.getJobID())).getAllVertices().values().stream()
        .allMatch(vertex -> vertex.getAggregateState() == ExecutionState.RUNNING);
  }

  private void stop(JobGraph job, CompletableFuture<JobResult> result) throws Exception {
    if (!result.isDone()) {
      await(flink.cancelJob(job.getJobID()));
      await(result);
    }
  }

  private static void throwIfFailed(Future<JobResult> result) throws Exception {
    await(result).toJobExecutionResult(Cluster.class.getClassLoader());
  }

  private static <T> T await(Future<T> future) throws Exception {
    return future.get(PATIENCE.toNanos(), NANOSECONDS);
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(flink, scratch);
  }
}
