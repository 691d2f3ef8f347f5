package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink's own limit on the streams that a file system has open. */
class ConnectionLimitTest {
  private static final int KEYS = 6000;
  private static final int SUBTASKS = 3;
  private static final ValueStateDescriptor<byte[]> VALUE =
      new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE);

  @AfterEach
  void liftTheLimit() {
    FileSystem.initialize(new Configuration(), null);
  }

  /** In this mode each checkpoint has several files, and each restore several threads. */
  @ParameterizedTest
  @ValueSource(strings = {"input", "output", "total"})
  @Timeout(120)
  void subtasksWriteAndRestoreTheirChainsThroughOneConnection(String limit, @TempDir Path dir)
      throws Exception {
    FileSystem.initialize(Configuration.fromMap(Map.of("fs.file.limit." + limit, "1")), null);
    Configuration config = Backends.incremental(Backends.spillway(Map.of("mode", "random")));
    Coordinator coordinator = new Coordinator(dir, 1);
    Coordinator.Checkpoint last = null;
    try (Operator operator = new Operator(config, Shape.USUAL, SUBTASKS, List.of())) {
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, VALUE).update(valueOf(key));
        last = key % 1000 == 999 ? coordinator.take(operator) : last;
      }
    }
    assertThat(last.files()).isGreaterThan(3);

    List<KeyedStateHandle> handles = last.handles;
    List<Callable<Integer>> restores = new ArrayList<>();
    handles.forEach(handle -> restores.add(() -> countRestored(config, handle)));
    ExecutorService threads = Executors.newFixedThreadPool(SUBTASKS);
    try {
      int restored = 0;
      for (Future<Integer> count : threads.invokeAll(restores)) {
        restored += count.get();
      }
      assertThat(restored).isEqualTo(KEYS);
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  @Timeout(120)
  void toolReadsALongChainThroughFewConnections(@TempDir Path dir) throws Exception {
    Coordinator coordinator = new Coordinator(dir, 1);
    Coordinator.Checkpoint last = null;
    try (Operator operator =
        new Operator(Backends.incremental(Backends.spillway(Map.of())), Shape.USUAL)) {
      for (int key = 0; key < 4 * KEYS; key++) {
        operator.state("key " + key, VALUE).update(valueOf(key));
        last = key >= 2 * KEYS && key % 500 == 499 ? coordinator.take(operator) : last;
      }
    }
    assertThat(last.files()).isGreaterThan(20);
    Path snapshot = Metadata.write(dir, Shape.USUAL, last.handles);

    FileSystem.initialize(Configuration.fromMap(Map.of("fs.file.limit.input", "8")), null);
    assertThat(new ToolRun("inspect", snapshot).output()).contains("entries: 24,000");
  }

  private static int countRestored(Configuration config, KeyedStateHandle handle) throws Exception {
    int count = 0;
    try (Subtask subtask =
        new Subtask(config, Shape.USUAL, handle.getKeyGroupRange(), List.of(handle))) {
      ValueState<byte[]> state =
          subtask.backend.getPartitionedState(
              VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, VALUE);
      for (int key = 0; key < KEYS; key++) {
        if (handle
            .getKeyGroupRange()
            .contains(
                KeyGroupRangeAssignment.assignToKeyGroup(
                    "key " + key, Shape.USUAL.maxParallelism))) {
          subtask.backend.setCurrentKey("key " + key);
          assertThat(state.value()).isEqualTo(valueOf(key));
          count++;
        }
      }
    }
    return count;
  }

  private static byte[] valueOf(int key) {
    byte[] value = new byte[500];
    new SplittableRandom(key).nextBytes(value);
    return value;
  }
}
