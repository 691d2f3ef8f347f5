package io.spillway.conformance;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;

/** Loads backends the way a cluster does, from string settings. */
final class Backends {
  static final String PREFIX = "state.backend.spillable.";

  private Backends() {}

  static Configuration hashmap() {
    return Configuration.fromMap(Map.of("state.backend.type", "hashmap"));
  }

  static Configuration rocksdb() {
    return Configuration.fromMap(Map.of("state.backend.type", "rocksdb"));
  }

  /** Selects Spillway with the given options, whose keys lack the common prefix. */
  static Configuration spillway(Map<String, String> options) {
    Configuration config = new Configuration();
    config.setString("state.backend.type", "io.spillway.SpillableStateBackendFactory");
    options.forEach((key, value) -> config.setString(PREFIX + key, value));
    return config;
  }

  static Configuration incremental(Configuration config) {
    config.setString("execution.checkpointing.incremental", "true");
    return config;
  }

  static StateBackend load(Configuration config) throws Exception {
    return StateBackendLoader.loadStateBackendFromConfig(
        config, Backends.class.getClassLoader(), null);
  }
}
