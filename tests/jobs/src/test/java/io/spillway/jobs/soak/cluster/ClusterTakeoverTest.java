package io.spillway.jobs.soak.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.foreign.GroupReader;
import io.spillway.foreign.Schema;
import io.spillway.format.EntryVisitor;
import io.spillway.format.RestoreStream;
import io.spillway.format.StoredState;
import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.JarTool;
import io.spillway.jobs.harness.RemoteGate;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs change their backend as a user would have them: by {@code flink run}, and one setting. */
@OnCluster
class ClusterTakeoverTest {
  private static final String SPILLWAY = Backend.SPILLWAY.type();
  private static final Map<String, String> ROOM =
      Map.of(
          "taskmanager.numberOfTaskSlots",
          "3",
          "taskmanager.memory.process.size",
          "1200m",
          "taskmanager.memory.managed.size",
          "192m");

  @TempDir Path work;

  private Session session;
  private TaskManager taskManager;

  @BeforeEach
  void startTaskManager(Session shared) throws Exception {
    session = shared;
    taskManager = TaskManager.small(session, work, ROOM);
    taskManager.awaitRegistration();
  }

  @AfterEach
  void stopTaskManager() throws Exception {
    taskManager.close();
  }

  @ParameterizedTest
  @CsvSource({"rocksdb, false", "forst, true"})
  void sqlJobWithJoinsAndWindows(String backend, boolean isAsync) throws Exception {
    RemoteGate gate = newGate();
    JobID job = submitSql(backend, 2, null, isAsync);
    Path source = checkpointAt(job, gate, 8_000);
    cancel(job);

    gate = newGate();
    job = submitSql(SPILLWAY, 3, source, isAsync);
    Path back = export(checkpointAt(job, gate, 12_000));
    assertThat(gate.progress().start).isEqualTo(8_000);
    gate.allow(13_000);
    gate.fail();
    RemoteGate failed = gate;
    Await.until("the failover", () -> failed.progress().attempt == 1);
    finish(job, gate);

    // With its gate open, the job could end before it has told where it began.
    RemoteGate last = newGate();
    job = submitSql("rocksdb", 2, back, isAsync);
    Await.until("the start", () -> last.progress().attempt == 0);
    assertThat(last.progress().start).isEqualTo(12_000);
    finish(job, last);
  }

  /** Its generator starts afresh, so the machines that it had begun stay in state as they are. */
  @ParameterizedTest
  @ValueSource(strings = {"rocksdb", "forst"})
  void stateMachineExample(String backend) throws Exception {
    Path source = runStateMachines(backend, 2, null);
    Map<String, String> machines = entriesOf(export(source));
    assertThat(machines).hasSizeGreaterThan(20);

    Path back = export(runStateMachines(SPILLWAY, 3, source));
    Map<String, String> more = entriesOf(back);
    assertThat(more).containsAllEntriesOf(machines).hasSizeGreaterThan(machines.size());
    assertThat(entriesOf(export(runStateMachines("rocksdb", 1, back)))).containsAllEntriesOf(more);
  }

  private Path runStateMachines(String backend, int parallelism, Path from) throws Exception {
    JobID job =
        submit(
            backend,
            parallelism,
            from,
            "--class",
            "org.apache.flink.streaming.examples.statemachine.StateMachineExample",
            Fork.property("flink.examples.jar"));
    awaitCheckpoint(job);
    awaitCheckpoint(job);
    Thread.sleep(1000);
    awaitCheckpoint(job);
    cancel(job);
    return checkpointsOf(job);
  }

  private RemoteGate newGate() throws IOException {
    RemoteGate gate = new RemoteGate(Files.createTempDirectory(work, "gate"));
    Files.write(work.resolve("gate"), InstantiationUtil.serializeObject(gate));
    return gate;
  }

  private JobID submitSql(String backend, int parallelism, Path from, boolean isAsync)
      throws Exception {
    return submit(
        backend,
        parallelism,
        from,
        "-Dtable.exec.async-state.enabled=" + isAsync,
        "-Dexecution.checkpointing.interval=10000d",
        "-Dexecution.checkpointing.min-pause=100d",
        "-Dexecution.checkpointing.checkpoints-after-tasks-finish=false",
        "--classpath",
        Path.of(Fork.property("job.jar")).toUri().toString(),
        "--class",
        "io.spillway.jobs.soak.cluster.SqlLedger",
        Fork.property("test.job.jar"),
        work.resolve("gate").toString());
  }

  private JobID submit(String backend, int parallelism, Path from, String... rest)
      throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                "run",
                "--detached",
                "-Dstate.backend.type=" + backend,
                "-Dparallelism.default=" + parallelism,
                "-Dexecution.checkpointing.dir=" + work.resolve("checkpoints").toUri(),
                "-Dexecution.checkpointing.incremental=true",
                "-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION",
                "-Drestart-strategy.type=fixed-delay",
                "-Drestart-strategy.fixed-delay.attempts=1"));
    if (from != null) {
      command.addAll(List.of("--fromSavepoint", newestIn(from).toString()));
    }
    command.addAll(List.of(rest));
    String output =
        session.flink.run("flink", command.toArray(String[]::new)).assertSuccess().output;
    Matcher id = Pattern.compile("JobID (\\w{32})").matcher(output);
    assertThat(id.find()).as(output).isTrue();
    return JobID.fromHexString(id.group(1));
  }

  private Path checkpointAt(JobID job, RemoteGate gate, long position) throws Exception {
    gate.allow(position);
    Await.until("record " + position, () -> isAlive(job) && gate.progress().position == position);
    awaitCheckpoint(job);
    return checkpointsOf(job);
  }

  /** Flink refuses one until all tasks run. */
  private void awaitCheckpoint(JobID job) throws Exception {
    Await.until(
        "a checkpoint",
        () ->
            isAlive(job)
                && session
                    .rest
                    .triggerCheckpoint(job, CheckpointType.CONFIGURED)
                    .handle((id, failure) -> failure == null)
                    .get());
  }

  private boolean isAlive(JobID job) throws Exception {
    if (session.rest.getJobStatus(job).get().isGloballyTerminalState()) {
      session.rest.requestJobResult(job).get().toJobExecutionResult(getClass().getClassLoader());
      throw new IllegalStateException("The job has ended");
    }
    return true;
  }

  private void finish(JobID job, RemoteGate gate) throws Exception {
    gate.allow(Long.MAX_VALUE);
    session
        .rest
        .requestJobResult(job)
        .get(5, TimeUnit.MINUTES)
        .toJobExecutionResult(getClass().getClassLoader());
  }

  private void cancel(JobID job) throws Exception {
    session.rest.cancel(job).get();
    session.rest.requestJobResult(job).get(5, TimeUnit.MINUTES);
  }

  private Path checkpointsOf(JobID job) {
    return work.resolve("checkpoints").resolve(job.toString());
  }

  private static Path newestIn(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(file -> file.endsWith("_metadata"))
          .max(Comparator.comparingLong(file -> file.toFile().lastModified()))
          .orElseThrow();
    }
  }

  private Path export(Path checkpoints) throws Exception {
    Path savepoint = Files.createTempDirectory(work, "exported");
    JarTool.run("export", checkpoints, savepoint).assertSuccess();
    return savepoint;
  }

  /** The bytes of a canonical savepoint's one value state. */
  private static Map<String, String> entriesOf(Path savepoint) throws IOException {
    List<String> fields = new ArrayList<>();
    EntryVisitor collector =
        new EntryVisitor() {
          @Override
          public void begin(int keyGroup, int state, byte[] key) {
            fields.add(StringUtils.byteToHexString(key));
          }

          @Override
          public void piece(byte[] mapKey, byte[] value) {
            fields.add(StringUtils.byteToHexString(value));
          }

          @Override
          public void end() {}
        };
    Schema machines =
        new Schema(new StoredState("state", StoredState.Kind.VALUE), false, role -> null);
    try (var in = new DataInputStream(Files.newInputStream(savepoint.resolve("_metadata")))) {
      for (OperatorState operator :
          Checkpoints.loadCheckpointMetadata(
                  in, Schema.class.getClassLoader(), savepoint.toString())
              .getOperatorStates()) {
        for (OperatorSubtaskState subtask : operator.getStates()) {
          for (KeyedStateHandle handle : subtask.getManagedKeyedState()) {
            KeyGroupsStateHandle groups = (KeyGroupsStateHandle) handle;
            try (RestoreStream stream = new RestoreStream(groups, new CloseableRegistry())) {
              GroupReader.of(groups, operator.getMaxParallelism(), List.of(machines), collector)
                  .read(stream, false);
            }
          }
        }
      }
    }
    return IntStream.range(0, fields.size() / 2)
        .boxed()
        .collect(Collectors.toMap(i -> fields.get(2 * i), i -> fields.get(2 * i + 1)));
  }
}
