package io.spillway.conformance;

import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendMigrationTestBase;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;

/** Flink's own tests for serializer upgrades, with spilling off, forced and random. */
@ExtendWith(ParameterizedTestExtension.class)
class MigrationSuiteTest extends StateBackendMigrationTestBase<StateBackend> {
  @Parameter public String mode;

  @Parameters(name = "mode={0}")
  static List<String> modes() {
    return List.of("never", "always", "random");
  }

  @Override
  protected StateBackend getStateBackend() throws Exception {
    return Backends.load(Backends.spillway(Map.of("mode", mode)));
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return new JobManagerCheckpointStorage();
  }
}
