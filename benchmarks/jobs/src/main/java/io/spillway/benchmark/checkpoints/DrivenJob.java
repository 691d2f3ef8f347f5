package io.spillway.benchmark.checkpoints;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * A workload on a cluster of its own in this JVM, which ends with the JVM. Checkpoints are
 * incremental, and taken on demand.
 */
final class DrivenJob {
  private static final String LOOPBACK = "127.0.0.1";

  /** The name of the directory for checkpoints. */
  static final String CHECKPOINTS = "checkpoint-store";

  private static final long POLL_MILLIS = 2;

  /** When the job was submitted to the running cluster. */
  final long startNanos;

  /** Where the backend keeps its files. */
  final Path workingDirectory;

  private final MiniCluster cluster;
  private final JobID id;
  private final CompletableFuture<JobResult> result;
  private final int subtasks;

  /** With {@code restored}, the job starts from that checkpoint and does not fill its state. */
  DrivenJob(
      Backend backend,
      Workload workload,
      int keys,
      int subtasks,
      int managedMegabytes,
      Path directory,
      Optional<String> restored,
      Map<String, String> settings)
      throws Exception {
    this.subtasks = subtasks;
    Configuration config = configure(backend, managedMegabytes, directory);
    workingDirectory = Path.of(config.getString("io.tmp.dirs", ""));
    if (workload == Workload.ROWS || workload == Workload.ORDERS) {
      // A row that the job's own code reads would otherwise count as changed, as the POJOs do.
      config.setString("state.backend.spillable.values", "copied");
    }
    settings.forEach(config::setString);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(subtasks)
        .setMaxParallelism(DrivenSource.KEY_GROUPS)
        .getConfig()
        .enableObjectReuse();
    DrivenSource source = new DrivenSource(workload, keys, restored.isPresent() ? 1L << 40 : 0);
    DataStreamUtils.reinterpretAsKeyedStream(
            env.fromSource(
                source, WatermarkStrategy.noWatermarks(), "Steps", Types.POJO(Workload.Step.class)),
            step -> step.key,
            Types.STRING)
        .process(new Stepper(workload), Types.VOID)
        .sinkTo(new DiscardingSink<>());
    JobGraph graph = env.getStreamGraph().getJobGraph();
    restored.ifPresent(
        path -> graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(path)));
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumSlotsPerTaskManager(subtasks)
                .setCommonBindAddress(LOOPBACK)
                .build());
    cluster.start();
    startNanos = System.nanoTime();
    cluster.runDetached(graph);
    id = graph.getJobID();
    result = cluster.requestJobResult(id);
  }

  /** How many steps have been done. Throws the reason if the job has failed. */
  long progress() throws Exception {
    if (result.isDone()) {
      result.get().toJobExecutionResult(DrivenJob.class.getClassLoader());
    }
    return Driver.progress(subtasks);
  }

  /** Does the steps before {@code end}, and leaves the job idle there. */
  void runTo(long end) throws Exception {
    Driver.allow(end);
    while (progress() < end) {
      Thread.sleep(POLL_MILLIS);
    }
  }

  /** The time since the submission. */
  double seconds() {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  /** The time from the submission until each subtask has done a step. */
  double secondsToFirstStep() throws Exception {
    while (progress() == 0 || !Driver.allHaveBegun(subtasks)) {
      Thread.sleep(POLL_MILLIS);
    }
    return seconds();
  }

  /** Steps a second, from now on for so long. */
  double rateOver(long millis) throws Exception {
    double startSeconds = seconds();
    long startSteps = progress();
    Thread.sleep(millis);
    return (progress() - startSteps) / (seconds() - startSeconds);
  }

  CompletedCheckpointStats checkpoint() throws Exception {
    return checkpoint(CheckpointType.CONFIGURED);
  }

  CompletedCheckpointStats checkpoint(CheckpointType type) throws Exception {
    long checkpointId = cluster.triggerCheckpoint(id, type).get();
    while (true) {
      CompletedCheckpointStats latest =
          cluster
              .getArchivedExecutionGraph(id)
              .get()
              .getCheckpointStatsSnapshot()
              .getHistory()
              .getLatestCompletedCheckpoint();
      if (latest != null && latest.getCheckpointId() == checkpointId) {
        return latest;
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  String canonicalSavepoint(Path parent) throws Exception {
    return cluster
        .triggerSavepoint(id, parent.toUri().toString(), false, SavepointFormatType.CANONICAL)
        .get();
  }

  private static Configuration configure(Backend backend, int managedMegabytes, Path directory)
      throws IOException {
    Configuration config = EmbeddedJob.defaults(Files.createTempDirectory(directory, "job"));
    config.setString(
        "execution.checkpointing.dir", directory.resolve(CHECKPOINTS).toUri().toString());
    config.setString("state.backend.type", backend.type());
    config.setString("taskmanager.memory.managed.size", managedMegabytes + "m");
    config.setString("execution.checkpointing.interval", "10000 d");
    config.setString("execution.checkpointing.min-pause", "0 ms");
    config.setString("execution.checkpointing.incremental", "true");
    config.setString(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    return config;
  }
}
