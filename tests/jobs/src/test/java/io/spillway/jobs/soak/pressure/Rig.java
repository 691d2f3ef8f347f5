package io.spillway.jobs.soak.pressure;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.EndlessSource;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.LocalCluster;
import io.spillway.jobs.harness.Scratch;
import io.spillway.jobs.harness.Sizes;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.LongToIntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * A scenario's cluster, inside the forked JVM, with Spillway's default options and as much managed
 * memory as heap. A job that fails is not restarted.
 */
final class Rig implements AutoCloseable {
  static final long HEAP_BYTES = (long) Integer.getInteger("heap.megabytes", 0) << 20;

  private static final long POLL_MILLIS = 10;

  final LocalCluster cluster;
  private final Scratch scratch = new Scratch();
  private final Configuration config = EmbeddedJob.defaults(scratch.root());
  private final List<JobID> jobs = new ArrayList<>();
  private final List<CompletableFuture<JobResult>> results = new ArrayList<>();
  private int sources;

  Rig(int slots, LongToIntFunction lengths) throws Exception {
    Keeper.lengths = lengths;
    config.setString("state.backend.type", Backend.SPILLWAY.type());
    config.setString("execution.checkpointing.dir", "stalling://" + scratch.root() + "/ck");
    config.setString("execution.checkpointing.incremental", "true");
    config.setString("execution.checkpointing.interval", "10000 d");
    config.setString("execution.checkpointing.min-pause", "100 d");
    cluster = new LocalCluster(config.toMap(), slots, (int) (HEAP_BYTES >> 20));
  }

  /** Lengths from 10 to 1,000 bytes. */
  static int smallLength(long key) {
    return 10 + (int) ((Stage.mix(~key) >>> 1) % 991);
  }

  /** How many keys have values of this many heaps together. */
  static long keysFor(double heaps) {
    long keys = 0;
    for (long bytes = 0; bytes < heaps * HEAP_BYTES; keys++) {
      bytes += Keeper.lengths.applyAsInt(keys);
    }
    return keys;
  }

  static long percentOfHeap(long bytes) {
    return Math.round(100.0 * bytes / HEAP_BYTES);
  }

  static void report(String format, Object... figures) {
    System.out.println(
        Sizes.RESULT
            + System.getProperty("label")
            + ": "
            + String.format(Locale.ROOT, format, figures));
  }

  /** Starts a chain of operators, named {@code name} if it is one. It may bring its own jar. */
  void submit(String name, int parallelism, int operators, boolean ownJar) throws Exception {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(parallelism).setMaxParallelism(EndlessSource.KEY_GROUPS);
    DataStream<Long> keys =
        env.fromSource(
            new StageSource(sources), WatermarkStrategy.noWatermarks(), "Keys", Types.LONG);
    for (int i = 0; i < operators; i++) {
      String operator = operators == 1 ? name : name + i;
      keys =
          DataStreamUtils.reinterpretAsKeyedStream(keys, key -> key, Types.LONG)
              .map(new Keeper(operator), Types.LONG)
              .name(operator);
    }
    keys.sinkTo(new DiscardingSink<>());
    JobGraph graph = env.getStreamGraph().getJobGraph();
    assertThat(graph.getNumberOfVertices()).as("chains").isOne();
    if (ownJar) {
      graph.setClasspaths(List.of(new File(Fork.property("spillway.jar")).toURI().toURL()));
    }
    cluster.flink.runDetached(graph);
    jobs.add(graph.getJobID());
    results.add(cluster.flink.requestJobResult(graph.getJobID()));
    sources += parallelism;
    await("the job to start", () -> cluster.gauge("heapBudgetBytes", name) > 0);
  }

  Stage start(Stage stage) {
    Stage.current = stage;
    return stage;
  }

  void run(Stage stage) throws Exception {
    reach(start(stage), stage.end());
  }

  /** Only the limit on the whole JVM ends this wait. */
  void reach(Stage stage, long position) throws Exception {
    while (passed(stage) < position) {
      poll();
    }
  }

  long passed(Stage stage) {
    return IntStream.range(0, sources).mapToLong(stage::passedBy).min().orElseThrow();
  }

  /** Lets time pass, and calls {@code each} every few milliseconds. */
  void during(Duration time, Runnable each) throws Exception {
    for (long start = System.nanoTime(); System.nanoTime() - start < time.toNanos(); poll()) {
      each.run();
    }
  }

  void await(String what, BooleanSupplier condition) throws Exception {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); poll()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .as("the wait for " + what)
          .isLessThan(Fork.PATIENCE);
    }
  }

  CompletableFuture<String> checkpoint() {
    return cluster.flink.triggerCheckpoint(jobs.get(0));
  }

  /** Deletes all keys but the last few, which must then come back to the heap untouched. */
  void deleteMostOf(long keys, long kept) throws Exception {
    run(Stage.inOrder(Stage.Action.DELETE, keys - kept));
    // A log of the deletions is kept until a checkpoint has no use for it.
    checkpoint().get();
    awaitAllOnHeap();
    await("the last keys to load", () -> cluster.gauge("heapEntries") >= kept);
  }

  void awaitAllOnHeap() throws Exception {
    await("all state to load", () -> cluster.gauge("spilledEntries") == 0);
    await("the spill files to go", () -> Scratch.spillFilesUnder(scratch.root().toFile()) == 0);
  }

  private void poll() throws Exception {
    for (CompletableFuture<JobResult> result : results) {
      if (result.isDone()) {
        result.get().toJobExecutionResult(Rig.class.getClassLoader());
        throw new IllegalStateException("A job has ended");
      }
    }
    Thread.sleep(POLL_MILLIS);
  }

  @Override
  public void close() throws Exception {
    try (scratch;
        cluster) {
      for (int i = 0; i < jobs.size(); i++) {
        cluster.flink.cancelJob(jobs.get(i));
        results.get(i).join();
      }
    }
  }
}
