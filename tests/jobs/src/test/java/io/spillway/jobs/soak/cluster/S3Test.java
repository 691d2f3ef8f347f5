package io.spillway.jobs.soak.cluster;

import static io.spillway.jobs.soak.cluster.RemoteLedger.Placement.IN_LIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.JarTool;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job's whole life on a real cluster whose checkpoints lie on a real S3 server. */
@Tag("distribution")
@Tag("linux")
class S3Test {
  /** Left uncompressed, the map is a file that the plugins upload in several parts. */
  private static final Plan PLAN = new Plan(4_000, 2_048, 6_144, 384);

  private static final String CHECKPOINTS = S3Server.BUCKET + "checkpoints/";

  /** The plugins' clients take much of it. */
  private static final int TOOL_HEAP_MEGABYTES = 96;

  @TempDir Path work;

  private Session session;

  @ParameterizedTest
  @ValueSource(strings = {"flink-s3-fs-presto", "flink-s3-fs-native"})
  void takeoverFailoverRescaleAndExport(String plugin) throws Exception {
    assertThat(System.getenv("AWS_EC2_METADATA_DISABLED")).isEqualTo("true");
    try (S3Server s3 = new S3Server();
        Session own = new Session(flink -> install(flink, plugin, s3));
        TaskManager worker = TaskManager.small(own, work, Map.of())) {
      session = own;
      worker.awaitRegistration();

      String ofRocksDb;
      try (RemoteLedger job = start(settings(2).on(Backend.ROCKSDB))) {
        ofRocksDb = job.runTo(PLAN.endOf(0)).retainCheckpoint();
      }
      assertThat(tool("inspect", ofRocksDb)).contains("RocksDB", "State 'history' (list)");

      String plain;
      Settings uncompressed = settings(1).with("state.backend.spillable.compression", false);
      try (RemoteLedger job = start(uncompressed.from(s3.markAsDirectory(ofRocksDb)))) {
        job.runTo(PLAN.endOf(1)).checkpoint().runTo(PLAN.endOf(2)).checkpoint();
        job.runTo(PLAN.endOf(3)).failOver().awaitRunning();
        plain = job.runTo(PLAN.endOf(4)).retainCheckpoint();
      }

      // In this mode even a small state has many files, and several streams each way.
      Settings random = settings(2).with("state.backend.spillable.mode", "random");
      String exported = S3Server.BUCKET + "exported";
      String ownFiles;
      try (RemoteLedger job = start(random.from(s3.markAsDirectory(plain)))) {
        for (int round = 5; round < 9; round++) {
          job.runTo(PLAN.endOf(round)).checkpoint();
        }
        job.failOver().awaitRunning();
        String last = job.runTo(PLAN.endOf(9)).retainCheckpoint();
        ownFiles = last.substring(0, last.lastIndexOf("chk-"));
        assertThat(s3.list(ownFiles + "shared/")).hasSizeGreaterThan(2);

        assertThat(tool("verify", last)).contains("checksums match");
        assertThat(tool("inspect", ownFiles)).contains("Spillway's format", "entries: 4,000");
        tool("export", last, exported);
        job.audit();
      }
      Await.untilAsserted(() -> assertThat(s3.list(ownFiles)).as("left by the job").isEmpty());

      try (RemoteLedger job =
          start(settings(2).on(Backend.HASHMAP).from(s3.markAsDirectory(exported)))) {
        job.audit();
      }
    }
  }

  private static void install(FlinkDistribution flink, String plugin, S3Server s3)
      throws IOException {
    Path jar =
        Stream.of(Fork.property("s3.plugins").split(File.pathSeparator))
            .map(Path::of)
            .filter(each -> each.getFileName().toString().startsWith(plugin))
            .findAny()
            .orElseThrow();
    Path directory = Files.createDirectories(flink.home.resolve("plugins/s3"));
    Files.copy(jar, directory.resolve(jar.getFileName()));
    flink.settings.putAll(s3.settings());
    // A restore has more threads than this, and the tool more streams.
    flink.settings.put("fs.s3.limit.input", "2");
  }

  private Settings settings(int parallelism) {
    return new Settings(work, parallelism)
        .with("execution.checkpointing.dir", CHECKPOINTS)
        .with("execution.checkpointing.data-inline-threshold", 0);
  }

  private RemoteLedger start(Settings settings) throws Exception {
    return new RemoteLedger(session, work, PLAN, settings, IN_LIB);
  }

  private String tool(Object... arguments) throws Exception {
    return JarTool.runWith(TOOL_HEAP_MEGABYTES, session.flink.home.toString(), arguments)
        .assertSuccess()
        .output;
  }
}
