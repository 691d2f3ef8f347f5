package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens when spill files may not grow. */
class DiskQuotaTest {
  private static final ValueStateDescriptor<String> VALUE =
      new ValueStateDescriptor<>("value", Types.STRING);
  private static final Shape SHAPE = Shape.USUAL.withManagedBytes(1 << 20);

  @TempDir Path dir;

  @Test
  void aFullQuotaFailsTheWriteByNameAndLeavesNoFiles() throws Exception {
    try (Operator operator = new Operator(config("always", "1 mb"), SHAPE)) {
      assertThatThrownBy(() -> fill(operator, 100_000))
          .hasMessageContainingAll(Backends.PREFIX + "disk-quota", "Raise");
      assertThat(dir).isNotEmptyDirectory();
    }
    assertThat(dir).isEmptyDirectory();
  }

  @Test
  void aCheckpointWhoseObjectsCannotBeParkedFailsAndTheStateStays() throws Exception {
    try (Operator operator = new Operator(config("random", "1 b"), Shape.USUAL)) {
      fill(operator, 2_000);
      PendingSnapshot checkpoint = operator.checkpoint();
      fill(operator, 2_000);

      assertThatThrownBy(checkpoint::write).hasMessageContaining("disk-quota");

      try (Operator restored =
          new Operator(
              Backends.hashmap(),
              Shape.USUAL,
              1,
              operator.savepoint(SavepointFormatType.CANONICAL).write())) {
        for (int key = 0; key < 2_000; key++) {
          assertThat(restored.state("key " + key, VALUE).value()).isEqualTo(valueOf(key));
        }
      }
    }
  }

  private Configuration config(String mode, String quota) {
    return Backends.spillway(Map.of("mode", mode, "disk-quota", quota, "dirs", dir.toString()));
  }

  private static void fill(Operator operator, int keys) throws Exception {
    for (int key = 0; key < keys; key++) {
      operator.state("key " + key, VALUE).update(valueOf(key));
    }
  }

  private static String valueOf(int key) {
    return key + "x".repeat(100);
  }
}
