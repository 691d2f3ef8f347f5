package io.spillway.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

class TransfersTest {
  @Test
  void aTimeoutOnConnectionsLeavesEachSubtaskOneStream() {
    assertThat(streams(Map.of())).containsExactly(4, 8);
    assertThat(streams(Map.of("fs.s3.limit.total", "2", "fs.s3.limit.timeout", "0")))
        .containsExactly(4, 8);
    assertThat(streams(Map.of("fs.s3.limit.total", "2", "fs.s3.limit.timeout", "5000")))
        .containsExactly(1, 1);
  }

  @Test
  void patienceFollowsTheJobsTimeout() {
    Configuration job = Configuration.fromMap(Map.of("execution.checkpointing.timeout", "50 s"));
    assertThat(new Transfers(job, new Configuration()).patience).hasSeconds(5);
    assertThat(new Transfers(new Configuration(), new Configuration()).patience).hasMinutes(1);
  }

  private static List<Integer> streams(Map<String, String> taskManager) {
    Transfers transfers = new Transfers(new Configuration(), Configuration.fromMap(taskManager));
    return List.of(transfers.uploadStreams, transfers.downloadStreams);
  }
}
