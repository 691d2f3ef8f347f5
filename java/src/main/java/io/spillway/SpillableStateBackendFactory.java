package io.spillway;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** The class to name in {@code state.backend.type}. */
@PublicEvolving
public final class SpillableStateBackendFactory
    implements StateBackendFactory<SpillableStateBackend> {
  /** Flink calls this. */
  public SpillableStateBackendFactory() {}

  @Override
  public SpillableStateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
    FlinkVersionCheck.require(EnvironmentInformation.getVersion());
    return new SpillableStateBackend().configure(config, classLoader);
  }
}
