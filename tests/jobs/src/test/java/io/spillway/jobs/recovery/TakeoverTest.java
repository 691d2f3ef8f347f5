package io.spillway.jobs.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.JarTool;
import io.spillway.jobs.harness.LocalCluster;
import io.spillway.jobs.harness.Sizes;
import io.spillway.tool.Tool;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A ledger is built on another backend and rescaled there. From that one's snapshot it goes to
 * Spillway, rescaled again and through a failover, and then back to RocksDB. The full size is five
 * times the heap.
 */
class TakeoverTest {
  private static final int HEAP_MEGABYTES = 96;
  private static final int HASHMAP_HEAP_MEGABYTES = 1024;
  private static final Plan PLAN = Sizes.FULL ? Plan.LARGE : Plan.SMALL;
  private static final String CLAIM_MODE = "execution.state-recovery.claim-mode";

  @TempDir Path work;

  @ParameterizedTest
  @EnumSource
  void jobGoesToSpillwayAndBack(Source source) throws Exception {
    if (Sizes.FULL) {
      String current = Fork.property("classpath.current");
      fork(current, source.isHashmap() ? HASHMAP_HEAP_MEGABYTES : HEAP_MEGABYTES, "build", source);
      fork(current, HEAP_MEGABYTES, "takeOver", source);
      return;
    }
    try (Scenario scenario = new Scenario(source, work)) {
      scenario.build();
      scenario.takeOver();
    }
  }

  @Test
  void checkpointOfTheOldestFlinkIsTakenOverThereAndOnTheNewest() throws Exception {
    takeOverFrom(Fork.property("classpath.oldest"));
  }

  @Test
  @Tag("versions")
  void soIsThatOfEachFlink() throws Exception {
    takeOverFrom(Fork.property("classpath.job"));
  }

  private void takeOverFrom(String flink) throws Exception {
    fork(flink, HEAP_MEGABYTES, "build", Source.ROCKSDB_INCREMENTAL);
    fork(flink, HEAP_MEGABYTES, "audit", Source.ROCKSDB_INCREMENTAL);
    fork(Fork.property("classpath.current"), HEAP_MEGABYTES, "audit", Source.ROCKSDB_INCREMENTAL);
  }

  @ParameterizedTest
  @EnumSource(names = {"ROCKSDB_WITH_HEAP_TIMERS", "FORST_STATE_V2"})
  void exportedSourceRunsOnHashmap(Source source) throws Exception {
    try (Scenario scenario = new Scenario(source, work)) {
      scenario.build();
      JarTool.run("verify", scenario.snapshot()).assertSuccess();
      assertThat(JarTool.run("inspect", scenario.snapshot()).assertSuccess().output)
          .contains("RocksDB and ForSt", "State 'large map' (map)", "entries: 4,000");
      JarTool.run("export", scenario.snapshot(), work.resolve("exported")).assertSuccess();
      scenario.audit(
          scenario.settings("exported", 1).on(Backend.HASHMAP).from(work.resolve("exported")));
    }
  }

  /**
   * Flink deletes a claimed checkpoint when its job ends for good, so a refusal must not end it.
   */
  @Test
  void refusedTakeoverRestartsAndLeavesItsClaimedSourceWhole() throws Exception {
    try (Scenario scenario = new Scenario(Source.ROCKSDB_IN_MERGED_FILES, work)) {
      scenario.build();
      Map<Path, Long> before = scenario.sourceFiles();
      Path spills = Files.createDirectory(work.resolve("spills"));
      Settings cramped =
          scenario
              .settings("refused", 3)
              .from(scenario.snapshot())
              .with(CLAIM_MODE, "CLAIM")
              .with("restart-strategy.fixed-delay.attempts", Integer.MAX_VALUE)
              .with("restart-strategy.fixed-delay.delay", "100 ms")
              .with("state.backend.spillable.dirs", spills)
              .with("state.backend.spillable.disk-quota", "64 kb");
      JobGraph job = Pipeline.of(PLAN, cramped, UnaryOperator.identity());
      scenario.cluster.submit(job);
      MiniCluster flink = scenario.cluster.flink;
      Await.until(
          "a fourth attempt",
          () ->
              StreamSupport.stream(
                      flink
                          .getExecutionGraph(job.getJobID())
                          .get()
                          .getAllExecutionVertices()
                          .spliterator(),
                      false)
                  .anyMatch(task -> task.getCurrentExecutionAttempt().getAttemptNumber() > 2));
      assertThat(
              flink.getExecutionGraph(job.getJobID()).get().getFailureInfo().getExceptionAsString())
          .contains("files cannot fit");
      flink.cancelJob(job.getJobID()).get();
      flink.requestJobResult(job.getJobID()).get();

      assertThat(scenario.sourceFiles()).isEqualTo(before);
      assertThat(spills).isEmptyDirectory();
      scenario.audit(scenario.settings("second", 1).from(scenario.snapshot()));
    }
  }

  private void fork(String classPath, int heapMegabytes, String step, Source source)
      throws Exception {
    Fork.java(
            classPath,
            heapMegabytes,
            Scenario.class,
            step,
            source.name(),
            work.toString(),
            "" + Sizes.FULL)
        .assertSuccess();
  }

  static final class Scenario implements AutoCloseable {
    final LocalCluster cluster;

    private final Source source;
    private final Path work;
    private Plan plan = PLAN;

    Scenario(Source source, Path work) throws Exception {
      this.source = source;
      this.work = work;
      cluster =
          new LocalCluster(
              Map.of(
                  "state.changelog.storage",
                  "filesystem",
                  "state.changelog.dstl.dfs.base-path",
                  "file://" + work.resolve("source/changes")));
    }

    public static void main(String[] args) throws Exception {
      try (Scenario scenario = new Scenario(Source.valueOf(args[1]), Path.of(args[2]))) {
        scenario.plan = Boolean.parseBoolean(args[3]) ? Plan.LARGE : Plan.SMALL;
        if (args[0].equals("build")) {
          scenario.build();
        } else if (args[0].equals("takeOver")) {
          scenario.takeOver();
        } else {
          scenario.audit(scenario.settings("audited", 1).from(scenario.snapshot()));
        }
      }
      // ForSt leaves threads behind.
      System.exit(0);
    }

    /** The changelog is on only after the rescale, so it has a known base and all later changes. */
    void build() throws Exception {
      Path snapshot;
      try (LedgerJob job = start(source.configure(settings("source", 3)))) {
        snapshot = job.fill().change().checkpointPath();
      }
      Settings rescaled =
          source
              .configure(settings("source", 2))
              .from(snapshot)
              .with(CLAIM_MODE, "CLAIM")
              .with("state.changelog.enabled", source.hasChangelog())
              .with("state.changelog.periodic-materialize.enabled", false);
      try (LedgerJob job = start(rescaled)) {
        job.change().checkpointPath();
        snapshot =
            source == Source.ROCKSDB_NATIVE_SAVEPOINT
                ? job.change()
                    .change()
                    .savepoint(work.resolve("source"), SavepointFormatType.NATIVE)
                : job.change().change().checkpointPath();
      }
      Files.writeString(work.resolve("snapshot"), snapshot.toString());
    }

    void takeOver() throws Exception {
      boolean claims =
          Set.of(Source.ROCKSDB_FULL, Source.ROCKSDB_CHANGELOG, Source.FORST_STATE_V2)
              .contains(source);
      Map<Path, Long> before = sourceFiles();
      Path back = work.resolve("back");
      Settings own =
          settings("own", 3).from(snapshot()).with(CLAIM_MODE, claims ? "CLAIM" : "NO_CLAIM");
      try (LedgerJob job = start(own)) {
        if (plan == Plan.LARGE) {
          job.assertFiveTimesTheHeap();
        }
        assertThat(sourceFiles()).isEqualTo(before);
        job.change().checkpoint().assertFull();
        Checkpoint second = job.change().checkpoint().assertIncremental();
        // The large list is over an eighth of the small heap, which a canonical savepoint refuses.
        if (source.isStateV2() || plan == Plan.LARGE) {
          export(second.directory, back);
        } else {
          Files.move(job.savepoint(work, SavepointFormatType.CANONICAL), back);
          job.checkpoint();
        }
        job.failOver().audit();
      }
      if (!claims) {
        assertThat(sourceFiles()).isEqualTo(before);
      }
      audit(settings("returned", 2).on(Backend.ROCKSDB).from(back));
    }

    void audit(Settings settings) throws Exception {
      try (LedgerJob job = start(settings)) {
        job.audit();
      }
    }

    Path snapshot() throws IOException {
      return Path.of(Files.readString(work.resolve("snapshot")));
    }

    /** Each with its checksum. */
    Map<Path, Long> sourceFiles() throws IOException {
      Map<Path, Long> checksums = new TreeMap<>();
      try (Stream<Path> files = Files.walk(work.resolve("source"))) {
        for (Path file : files.filter(Files::isRegularFile).collect(Collectors.toList())) {
          try (var in = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
            in.transferTo(OutputStream.nullOutputStream());
            checksums.put(file, in.getChecksum().getValue());
          }
        }
      }
      return checksums;
    }

    /** In a slot's few megabytes, RocksDB and ForSt would spend their time on compaction. */
    Settings settings(String directory, int parallelism) {
      return new Settings(work.resolve(directory), parallelism)
          .withStateV2(source.isStateV2())
          .with("state.backend.rocksdb.memory.managed", false)
          .with("state.backend.forst.memory.managed", false);
    }

    private LedgerJob start(Settings settings) throws Exception {
      return new LedgerJob(cluster, plan, settings);
    }

    private static void export(Path checkpoint, Path target) {
      List<String> command = List.of("export", checkpoint.toString(), target.toString());
      assertThat(Tool.run(command, new Configuration(), System.out, System.err)).isZero();
    }

    @Override
    public void close() throws Exception {
      cluster.close();
    }
  }
}
