package io.spillway.jobs.soak.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Gate;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.LocalCluster;
import io.spillway.jobs.harness.Scratch;
import io.spillway.jobs.harness.Sizes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Spill files fill a small file system of their own. The job fails, and its TaskManager lives. */
@Tag("linux")
@Tag("mount")
class FullDiskTest {
  private static final int DISK_MEGABYTES = 24;
  private static final int VALUE_BYTES = 4096;

  /** A slot has 32 MiB of managed memory. So these fit, and all the keys do not. */
  private static final int CHECKPOINTED_KEYS = (20 << 20) / VALUE_BYTES;

  private static final int KEYS = (64 << 20) / VALUE_BYTES;

  @Test
  void theJobGoesOnFromItsCheckpointInAnotherDirectory() throws Exception {
    try (Scratch scratch = new Scratch()) {
      Path small = Files.createDirectory(scratch.root().resolve("small"));
      assertThat(Fork.run(withTmpfs(small, List.of("true"))).exitCode)
          .withFailMessage("This system refuses a private mount. Pass -PexcludeTags=mount.")
          .isZero();
      List<String> flags =
          List.of(
              "-Djava.io.tmpdir=" + scratch.root(),
              "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
      List<String> java =
          Command.java(
                  192,
                  flags,
                  Fork.property("classpath.current"),
                  Scenario.class,
                  List.of(small.toString()))
              .command();
      assertThat(Fork.run(withTmpfs(small, java)).assertSuccess().linesWith(Sizes.RESULT))
          .hasSize(2);
    }
  }

  private static ProcessBuilder withTmpfs(Path directory, List<String> command) {
    return PrivateMount.of("tmpfs", "size=" + DISK_MEGABYTES + "m", directory, command);
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      Path small = Path.of(args[0]);
      try (Scratch scratch = new Scratch();
          LocalCluster cluster = new LocalCluster(Map.of())) {
        for (String access : List.of("mmap", "pread")) {
          Path root = scratch.root().resolve(access);
          String checkpoint = fillUp(cluster, job(root, small, access), small);

          JobGraph again = job(root, root.resolve("large"), access);
          again.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(checkpoint));
          Gate gate = cluster.submit(again);
          gate.open();
          outcome(cluster, again);
          assertThat(gate.starts()).containsExactly((long) CHECKPOINTED_KEYS);
          assertThat(gate.position()).isEqualTo(2L * KEYS);
          System.out.println(
              Sizes.RESULT + "a full disk under " + access + " failed only its job.");
        }
      }
    }

    /** Returns the path of the checkpoint that was taken before the disk was full. */
    private static String fillUp(LocalCluster cluster, JobGraph job, Path small) throws Exception {
      Gate gate = cluster.submit(job);
      gate.allow(CHECKPOINTED_KEYS);
      var result = cluster.flink.requestJobResult(job.getJobID());
      await(() -> gate.position() == CHECKPOINTED_KEYS || result.isDone());
      String checkpoint = cluster.flink.triggerCheckpoint(job.getJobID()).get();
      gate.open();
      assertThatThrownBy(() -> outcome(cluster, job))
          .rootCause()
          .hasMessageContainingAll(
              small.toString(), "No space left", "state.backend.spillable.dirs");
      await(() -> Scratch.spillFilesUnder(small.toFile()) == 0);
      // A deleted file keeps its space for as long as it is open or mapped.
      await(() -> small.toFile().getUsableSpace() == DISK_MEGABYTES << 20);
      return checkpoint;
    }

    private static void outcome(LocalCluster cluster, JobGraph job) throws Exception {
      cluster
          .flink
          .requestJobResult(job.getJobID())
          .get()
          .toJobExecutionResult(Scenario.class.getClassLoader());
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
      long deadlineNanos = System.nanoTime() + Fork.PATIENCE.toNanos();
      while (!condition.getAsBoolean()) {
        assertThat(System.nanoTime() - deadlineNanos).as("time past the deadline").isNegative();
        Thread.sleep(10);
      }
    }

    private static JobGraph job(Path root, Path spillDirectory, String access) {
      Configuration config = new Configuration();
      config.setString("state.backend.type", Backend.SPILLWAY.type());
      config.setString("state.backend.spillable.mode", "always");
      config.setString("state.backend.spillable.dirs", spillDirectory.toString());
      config.setString("state.backend.spillable.file-access", access);
      config.setString("execution.checkpointing.dir", "file://" + root.resolve("checkpoints"));
      config.setString("execution.checkpointing.incremental", "true");
      config.setString("execution.checkpointing.interval", "10000 d");
      config.setString("execution.checkpointing.min-pause", "100 d");
      config.setString(
          "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
      config.setString("restart-strategy.type", "none");
      config.setString("parallelism.default", "1");
      StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
      GatedSource<Long> source = new GatedSource<>(2L * KEYS, position -> position);
      DataStreamUtils.reinterpretAsKeyedStream(
              env.fromSource(source, WatermarkStrategy.noWatermarks(), "Positions", Types.LONG),
              position -> position % KEYS,
              Types.LONG)
          .process(new WriteThenRead(), Types.VOID)
          .sinkTo(new DiscardingSink<>());
      return env.getStreamGraph().getJobGraph();
    }
  }

  /** A key's first record must find nothing and writes. Its second must find exactly that. */
  private static final class WriteThenRead extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    private transient ValueState<byte[]> value;

    @Override
    public void open(OpenContext context) {
      value = getRuntimeContext().getState(new ValueStateDescriptor<>("value", byte[].class));
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      byte[] expected = new byte[VALUE_BYTES];
      new SplittableRandom(context.getCurrentKey()).nextBytes(expected);
      assertThat(Arrays.equals(value.value(), position < KEYS ? null : expected))
          .as("record %d finds the right state", position)
          .isTrue();
      if (position < KEYS) {
        value.update(expected);
      }
    }
  }
}
