package io.spillway.conformance;

import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.AbstractStateBackend;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.StateBackendTestBase;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;

/** Flink's own tests for state backends, with spilling off, forced and random. */
@ExtendWith(ParameterizedTestExtension.class)
class FlinkSuiteTest extends StateBackendTestBase<AbstractStateBackend> {
  @Parameter public String mode;

  @Parameters(name = "mode={0}")
  static List<String> modes() {
    return List.of("never", "always", "random");
  }

  @Override
  protected ConfigurableStateBackend getStateBackend() throws Exception {
    return (ConfigurableStateBackend) Backends.load(Backends.spillway(Map.of("mode", mode)));
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return new JobManagerCheckpointStorage();
  }

  @Override
  protected boolean supportsAsynchronousSnapshots() {
    return true;
  }

  @Override
  protected boolean isSerializerPresenceRequiredOnRestore() {
    return true;
  }
}
