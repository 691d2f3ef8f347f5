package io.spillway.jobs.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.IOUtils;

/**
 * A job with a {@link GatedSource}, on a one-slot cluster of its own in this JVM; one at a time. It
 * calls only methods whose signatures are the same in Flink 1.20 and 2.3.
 */
public final class EmbeddedJob implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final long POLL_MILLIS = 20;

  private final Scratch scratch;
  private final MiniCluster cluster;
  private final Gate gate;
  private final JobID id;
  private final CompletableFuture<JobResult> result;

  private EmbeddedJob(Scratch scratch, MiniCluster cluster, Gate gate, JobID id) {
    this.scratch = scratch;
    this.cluster = cluster;
    this.gate = gate;
    this.id = id;
    this.result = cluster.requestJobResult(id);
  }

  /** Starts a job with its gate closed. {@code settings} apply to both the cluster and the job. */
  public static EmbeddedJob start(
      Backend backend,
      int managedMegabytes,
      Map<String, String> settings,
      Consumer<StreamExecutionEnvironment> pipeline)
      throws Exception {
    Scratch scratch = new Scratch();
    Configuration config = defaults(scratch.root());
    config.setString("state.backend.type", backend.type());
    config.setString("taskmanager.memory.managed.size", managedMegabytes + "m");
    settings.forEach(config::setString);

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    pipeline.accept(env);
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (graph.getNumberOfVertices() != 1) {
      throw new IllegalArgumentException("The gate can only follow a job of one chained task");
    }

    Gauges.forget();
    Gate gate = Gate.install();
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(LOOPBACK)
                .build());
    try {
      cluster.start();
      cluster.runDetached(graph);
      return new EmbeddedJob(scratch, cluster, gate, graph.getJobID());
    } catch (Exception e) {
      IOUtils.closeAllQuietly(cluster, scratch);
      throw e;
    }
  }

  /** Settings for a cluster on the loopback address, with its files in an empty directory. */
  public static Configuration defaults(Path scratch) throws IOException {
    Configuration config = new Configuration();
    config.setString("io.tmp.dirs", Files.createDirectory(scratch.resolve("tmp")).toString());
    config.setString("execution.checkpointing.storage", "filesystem");
    config.setString("execution.checkpointing.dir", "file://" + scratch.resolve("checkpoints"));
    config.setString("restart-strategy.type", "none");
    config.setString("jobmanager.bind-host", LOOPBACK);
    config.setString("taskmanager.bind-host", LOOPBACK);
    config.setString("rest.address", LOOPBACK);
    config.setString("rest.bind-address", LOOPBACK);
    config.setString("rest.bind-port", "0");
    // Network buffers are direct memory, which the JVM limits to the size of a small heap.
    config.setString("taskmanager.memory.network.min", "4m");
    config.setString("taskmanager.memory.network.max", "4m");
    config.setString("metrics.reporter.embedded.factory.class", Gauges.class.getName());
    return config;
  }

  /** Returns the gate in front of this job's source. */
  public Gate gate() {
    return gate;
  }

  /** Takes a reading, or throws the reason why the job has failed. */
  public Reading read() throws Exception {
    if (result.isDone()) {
      outcome();
    }
    return new Reading(gate);
  }

  /** Takes readings until one meets {@code condition}, and returns that one. */
  public Reading await(String what, Duration patience, Predicate<Reading> condition)
      throws Exception {
    long start = System.nanoTime();
    while (true) {
      Reading reading = read();
      if (condition.test(reading)) {
        return reading;
      }
      if (reading.nanos - start > patience.toNanos()) {
        throw new TimeoutException(
            String.format("Waited %d s for %s. Now: %s", patience.toSeconds(), what, reading));
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  /** Processes the records before {@code end}, and leaves the task idle there. */
  public Reading runTo(long end, Duration patience) throws Exception {
    gate.allow(end);
    return await("record " + end, patience, reading -> reading.records >= end);
  }

  /** Starts a checkpoint. */
  public CompletableFuture<String> checkpoint() {
    return cluster.triggerCheckpoint(id);
  }

  /** Takes a canonical savepoint under {@code directory}, and returns its URI. */
  public String savepoint(Path directory) throws Exception {
    return cluster
        .triggerSavepoint(id, "file://" + directory, false, SavepointFormatType.CANONICAL)
        .get();
  }

  /** Counts the spill files that exist now. */
  public int spillFiles() {
    return Scratch.spillFilesUnder(scratch.root().toFile());
  }

  /** Runs the job to its end. */
  public JobExecutionResult finish() throws Exception {
    gate.open();
    return outcome();
  }

  private JobExecutionResult outcome() throws Exception {
    return result.get().toJobExecutionResult(EmbeddedJob.class.getClassLoader());
  }

  @Override
  public void close() throws IOException {
    try (scratch) {
      // Flink logs an error if its cluster stops under a running job.
      if (!result.isDone()) {
        cluster
            .cancelJob(id)
            .thenCompose(acknowledged -> result)
            .exceptionally(ended -> null)
            .join();
      }
      cluster.closeAsync().join();
    }
  }
}
