package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;

/** A number that was stored as an int and is now stored as a long. */
class UpgradeTest {
  private static final int KEYS = 500;
  private static final Configuration CONFIG = Backends.spillway(Map.of("mode", "always"));

  @Test
  void subtasksAtDifferentVersionsMergeIntoOne() throws Exception {
    for (int upgraded = 0; upgraded < 2; upgraded++) {
      try (Operator merged = new Operator(CONFIG, Shape.USUAL, 1, halfUpgraded(upgraded))) {
        for (long key = 0; key < KEYS; key++) {
          assertThat(merged.state("key " + key, value(true)).value()).isEqualTo(key);
        }
      }
    }
  }

  @Test
  void aCheckpointCannotChooseBetweenTheVersions() throws Exception {
    try (Operator merged = new Operator(CONFIG, Shape.USUAL, 1, halfUpgraded(0))) {
      assertThatThrownBy(merged::checkpoint).hasMessageContainingAll("'number'", "open()");
      assertThat(merged.state("key 7", value(true)).value()).isEqualTo(7);
      assertThat(merged.checkpoint().write()).hasSize(1);
    }
  }

  @Test
  void aListKeepsItsTtlThroughAnUpgrade() throws Exception {
    AtomicLong nowMs = new AtomicLong();
    Shape shape = Shape.USUAL.withClock(nowMs::get);
    try (Operator old = new Operator(CONFIG, shape)) {
      old.state("key", listWithTtl(false)).add(1L);
      nowMs.set(600);
      old.state("key", listWithTtl(false)).add(2L);
      try (Operator upgraded = new Operator(CONFIG, shape, 1, old.checkpoint().write())) {
        assertThat(upgraded.state("key", listWithTtl(true)).get()).containsExactly(1L, 2L);
        nowMs.set(1000);
        assertThat(upgraded.state("key", listWithTtl(true)).get()).containsExactly(2L);
      }
    }
  }

  /** A checkpoint of two subtasks, of which only one has met the new serializer. */
  private static List<KeyedStateHandle> halfUpgraded(int subtask) throws Exception {
    try (Operator old = new Operator(CONFIG, Shape.USUAL, 2, List.of())) {
      for (long key = 0; key < KEYS; key++) {
        old.state("key " + key, value(false)).update(key);
      }
      try (Operator half = new Operator(CONFIG, Shape.USUAL, 2, old.checkpoint().write())) {
        half.subtasks
            .get(subtask)
            .backend
            .getOrCreateKeyedState(VoidNamespaceSerializer.INSTANCE, value(true));
        return half.checkpoint().write();
      }
    }
  }

  private static ValueStateDescriptor<Long> value(boolean wide) {
    return new ValueStateDescriptor<>("number", new NumberSerializer(wide));
  }

  private static ListStateDescriptor<Long> listWithTtl(boolean wide) {
    ListStateDescriptor<Long> list =
        new ListStateDescriptor<>("numbers", new NumberSerializer(wide));
    list.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build());
    return list;
  }
}
