package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;

/** With {@code mode: random}, the same calls give the same moves between the tiers. */
class ReplayTest {
  private final ValueStateDescriptor<String> value =
      new ValueStateDescriptor<>("value", Types.STRING);
  private final MapStateDescriptor<Integer, String> map =
      new MapStateDescriptor<>("map", Types.INT, Types.STRING);

  @Test
  void twoRunsMoveAlike() throws Exception {
    List<List<Long>> first = trace();
    assertThat(new HashSet<>(first)).hasSizeGreaterThan(20);
    assertThat(trace()).isEqualTo(first);
  }

  /** The mail of an idle task comes by the wall clock, so this runs none. */
  private List<List<Long>> trace() throws Exception {
    List<List<Long>> trace = new ArrayList<>();
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    try (Operator operator =
        new Operator(Backends.spillway(Map.of("mode", "random")), Shape.USUAL)) {
      var backend = operator.subtasks.get(0).backend;
      for (int record = 0; record < 20_000; record++) {
        backend.setCurrentKey("key " + random.nextInt(3000));
        String text = "x".repeat(random.nextInt(300));
        backend
            .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, value)
            .update(text);
        backend
            .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, map)
            .put(random.nextInt(20), text);
        trace.add(
            List.of(
                operator.gauge("heapBytes"),
                operator.gauge("spilledEntries"),
                operator.gauge("spilledBytes")));
      }
    }
    return trace;
  }
}
