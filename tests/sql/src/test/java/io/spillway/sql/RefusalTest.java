package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Spillway cannot do fails the job at its start, with a message that says what to do. */
@ExtendWith(Cluster.Shared.class)
class RefusalTest {
  private static final int BUYER = 2;

  @TempDir Path checkpoints;

  @ParameterizedTest(name = "{0}, incremental={1}")
  @CsvSource({"rocksdb, true", "rocksdb, false", "forst, true"})
  void checkpointOfAnotherBackend(String backend, String incremental, Cluster cluster)
      throws Exception {
    Configuration theirs = Jobs.withOneRestart(new Configuration(), checkpoints);
    theirs.setString("state.backend.type", backend);
    theirs.setString("execution.checkpointing.incremental", incremental);
    theirs.setString(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    theirs.setString("restart-strategy.type", "none");
    assertThatThrownBy(() -> cluster.run(job(theirs, true)))
        .hasRootCauseMessage("The planned failure");

    Configuration ours = Jobs.spillway("auto");
    ours.setString("execution.state-recovery.path", retainedCheckpoint().toUri().toString());

    assertThatThrownBy(() -> cluster.run(job(ours, false)))
        .rootCause()
        .hasMessageContainingAll("RocksDB or ForSt", "flink savepoint --type canonical");
  }

  @Test
  void changelog(Cluster cluster) {
    Configuration config = Jobs.withOneRestart(Jobs.spillway("auto"), checkpoints);
    config.setString("state.changelog.enabled", "true");

    assertThatThrownBy(() -> cluster.run(job(config, false)))
        .rootCause()
        .hasMessageContainingAll(
            "Spillway does not run under Flink's changelog",
            "would lose changes",
            "Set state.changelog.enabled to false");
  }

  private Path retainedCheckpoint() throws IOException {
    try (Stream<Path> files = Files.walk(checkpoints)) {
      return files.filter(file -> file.endsWith("_metadata")).findAny().orElseThrow();
    }
  }

  private static StreamExecutionEnvironment job(Configuration config, boolean fails) {
    StreamExecutionEnvironment job = Jobs.environment(config);
    ResultSink.attach(
        "latest events",
        EventSource.addTo(job, fails)
            .keyBy(event -> event.<String>getFieldAs(BUYER), Types.STRING)
            .reduce((earlier, later) -> later));
    return job;
  }
}
