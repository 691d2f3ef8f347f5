package io.spillway.jmh;

import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** A backend in one placement. */
public enum Contender {
  SPILLWAY_RESIDENT("spillway", Placement.RESIDENT),
  HASHMAP("hashmap", Placement.RESIDENT),
  SPILLWAY_SPILLED("spillway", Placement.SPILLED),
  ROCKSDB("rocksdb", Placement.SPILLED);

  final String backend;
  final Placement placement;

  Contender(String backend, Placement placement) {
    this.backend = backend;
    this.placement = placement;
  }

  static Contender spillway(Placement placement) {
    return placement == Placement.RESIDENT ? SPILLWAY_RESIDENT : SPILLWAY_SPILLED;
  }

  static Contender peer(Placement placement) {
    return placement == Placement.RESIDENT ? HASHMAP : ROCKSDB;
  }

  boolean isSpillway() {
    return this == spillway(placement);
  }

  /** The settings that select this contender, under the user's own. */
  Configuration configuration(Map<String, String> overrides) {
    Configuration config = new Configuration();
    config.setString(
        "state.backend.type", isSpillway() ? "io.spillway.SpillableStateBackendFactory" : backend);
    if (this == SPILLWAY_SPILLED) {
      config.setString("state.backend.spillable.mode", "always");
    }
    overrides.forEach(config::setString);
    return config;
  }
}
