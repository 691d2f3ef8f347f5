package io.spillway.sql;

import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The settings of a job, by the keys that a user would write. */
final class Jobs {
  private Jobs() {}

  static Configuration hashmap() {
    Configuration config = new Configuration();
    config.setString("state.backend.type", "hashmap");
    return config;
  }

  static Configuration rocksdb() {
    Configuration config = new Configuration();
    config.setString("state.backend.type", "rocksdb");
    return config;
  }

  static Configuration spillway(String mode) {
    Configuration config = new Configuration();
    config.setString("state.backend.type", "io.spillway.SpillableStateBackendFactory");
    config.setString("state.backend.spillable.mode", mode);
    return config;
  }

  /** Allows one restart, the planned one. Any other failure therefore fails the job. */
  static Configuration withOneRestart(Configuration base, Path checkpoints) {
    Configuration config = new Configuration(base);
    config.setString("execution.checkpointing.dir", checkpoints.toUri().toString());
    config.setString("execution.checkpointing.interval", "300 ms");
    config.setString("execution.checkpointing.min-pause", "300 ms");
    config.setString("restart-strategy.type", "fixed-delay");
    config.setString("restart-strategy.fixed-delay.attempts", "1");
    config.setString("restart-strategy.fixed-delay.delay", "0 s");
    return config;
  }

  /** Parallelism 1 fixes the order in which an operator sees the records of each input. */
  static StreamExecutionEnvironment environment(Configuration config) {
    return new StreamExecutionEnvironment(config).setParallelism(1).setMaxParallelism(8);
  }
}
