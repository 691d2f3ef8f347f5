package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.EndlessSource;
import io.spillway.jobs.harness.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A Flink cluster in this JVM, for the job of a trial. */
final class Cluster implements AutoCloseable {
  private final Path workingDirectory;
  private final JobGraph graph;
  private final MiniCluster cluster;

  /** Plans the job and starts the cluster, but not the job. */
  Cluster(Plan plan, Contender contender, Scratch scratch) throws Exception {
    Configuration config = EmbeddedJob.defaults(scratch.root());
    workingDirectory = Path.of(config.getString("io.tmp.dirs", ""));
    // A long collection is a result, not a lost TaskManager.
    config.setString("heartbeat.timeout", "1 h");
    plan.settings(contender).forEach(config::setString);

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(plan.sizes.slots);
    env.setMaxParallelism(EndlessSource.KEY_GROUPS);
    plan.scenario.workload.define(env, plan.sizes);
    graph = env.getStreamGraph().getJobGraph();
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumSlotsPerTaskManager(plan.sizes.slots)
                .setCommonBindAddress("127.0.0.1")
                .build());
    cluster.start();
  }

  /** Returns where backends keep their files. Checkpoints are elsewhere. */
  Path workingDirectory() {
    return workingDirectory;
  }

  Job submit() throws Exception {
    cluster.runDetached(graph);
    return new Job(graph.getJobID());
  }

  /** Submits the job anew, to start from a checkpoint. */
  Job restore(String checkpoint) throws Exception {
    graph.setJobID(new JobID());
    graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(checkpoint));
    return submit();
  }

  @Override
  public void close() throws IOException {
    cluster.closeAsync().join();
  }

  /** The job while it runs. */
  final class Job implements AutoCloseable {
    private final JobID id;
    private final CompletableFuture<JobResult> result;

    private Job(JobID id) {
      this.id = id;
      result = cluster.requestJobResult(id);
    }

    /** Sleeps, unless the job ends, in which case it throws the reason. */
    void runFor(long millis) throws Exception {
      JobResult ended;
      try {
        ended = result.get(millis, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillRunning) {
        return;
      }
      ended.toJobExecutionResult(Cluster.class.getClassLoader());
      throw new IllegalStateException("The job ended, but a workload must stay open");
    }

    /** Tells whether every task has opened its operators. */
    boolean isReady() throws InterruptedException, ExecutionException {
      AccessExecutionGraph execution = cluster.getExecutionGraph(id).get();
      return execution.getState() == JobStatus.RUNNING
          && StreamSupport.stream(execution.getAllExecutionVertices().spliterator(), false)
              .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
    }

    /** Takes a checkpoint, and returns its path. */
    String checkpoint() throws InterruptedException, ExecutionException {
      return cluster.triggerCheckpoint(id).get();
    }

    @Override
    public void close() {
      // Flink logs an error if its cluster stops under a running job.
      cluster.cancelJob(id).thenCompose(acknowledged -> result).exceptionally(ended -> null).join();
    }
  }
}
