package io.spillway.conformance;

import java.util.Map;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.runtime.state.ttl.ApplicableTtlTests;
import org.apache.flink.runtime.state.ttl.StateBackendTestContext;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** Flink's own tests for TTL. They have parameters already, so each mode is a subclass. */
abstract class TtlSuiteTest extends ApplicableTtlTests {
  private final String mode;

  TtlSuiteTest(String mode) {
    this.mode = mode;
  }

  @Override
  protected StateBackendTestContext createStateBackendTestContext(TtlTimeProvider clock) {
    return new StateBackendTestContext(clock) {
      @Override
      protected StateBackend createStateBackend() {
        try {
          return Backends.load(Backends.spillway(Map.of("mode", mode)));
        } catch (Exception e) {
          throw new AssertionError("The backend did not load", e);
        }
      }

      @Override
      protected CheckpointStorage createCheckpointStorage() {
        return new JobManagerCheckpointStorage();
      }
    };
  }

  static class Never extends TtlSuiteTest {
    Never() {
      super("never");
    }
  }

  static class Always extends TtlSuiteTest {
    Always() {
      super("always");
    }
  }

  static class Random extends TtlSuiteTest {
    Random() {
      super("random");
    }
  }
}
