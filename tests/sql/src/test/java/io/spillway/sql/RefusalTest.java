package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What Spillway cannot do fails the job at its start, with a message that says what to do. */
@ExtendWith(Cluster.Shared.class)
class RefusalTest {
  private static final int BUYER = 2;

  @TempDir Path checkpoints;

  @Test
  void changelog(Cluster cluster) {
    Configuration config = Jobs.withOneRestart(Jobs.spillway("auto"), checkpoints);
    config.setString("state.changelog.enabled", "true");

    assertThatThrownBy(() -> cluster.run(job(config)))
        .rootCause()
        .hasMessageContainingAll(
            "Spillway does not run under Flink's changelog",
            "would lose changes",
            "Set state.changelog.enabled to false");
  }

  private static StreamExecutionEnvironment job(Configuration config) {
    StreamExecutionEnvironment job = Jobs.environment(config);
    ResultSink.attach(
        "latest events",
        EventSource.addTo(job, false)
            .keyBy(event -> event.<String>getFieldAs(BUYER), Types.STRING)
            .reduce((earlier, later) -> later));
    return job;
  }
}
