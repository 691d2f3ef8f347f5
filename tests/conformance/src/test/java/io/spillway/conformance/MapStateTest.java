package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What maps do that a comparison with hashmap cannot show. */
class MapStateTest {
  private static final int KEYS = 2_000;

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void arraysAreMapKeysByTheirContents(Setup setup) throws Exception {
    var descriptor = new MapStateDescriptor<>("map", byte[].class, Integer.class);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int round = 0; round < 3; round++) {
        PendingSnapshot holder = operator.checkpoint();
        for (int key = 0; key < KEYS; key++) {
          MapState<byte[], Integer> map = operator.state("key " + key, descriptor);
          assertThat(map.get(new byte[] {1, 2})).isEqualTo(round == 0 ? null : round - 1);
          map.put(new byte[] {1, 2}, round);
          map.put(new byte[] {3}, round);
          map.remove(new byte[] {3});
          assertThat(map.keys()).containsExactly(new byte[] {1, 2});
        }
        holder.cancel();
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void aViewDoesNotBringBackWhatWasRemovedDuringACheckpoint(Setup setup) throws Exception {
    var descriptor = new MapStateDescriptor<>("map", Types.INT, Types.INT);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      operator.state("key", descriptor).putAll(Map.of(1, 1, 2, 2));
      PendingSnapshot holder = operator.checkpoint();
      MapState<Integer, Integer> map = operator.state("key", descriptor);
      Iterable<Integer> keys = map.keys();

      map.remove(1);
      map.remove(2);

      assertThat(keys).isEmpty();
      holder.cancel();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void aValueThatAnIteratorHasJustReturnedCanBeChanged(Setup setup) throws Exception {
    var maps = new MapStateDescriptor<>("map", Integer.class, int[].class);
    var others = new ValueStateDescriptor<>("other", int[].class);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      MapState<Integer, int[]> map = operator.state("owner", maps);
      ValueState<int[]> other = operator.state("owner", others);
      for (int key = 0; key < KEYS; key++) {
        map.put(key, new int[1]);
      }
      var backend = operator.subtasks.get(0).backend;
      for (Map.Entry<Integer, int[]> entry : map.entries()) {
        backend.setCurrentKey("other " + entry.getKey());
        other.update(new int[1]);
        entry.getValue()[0]++;
      }

      try (Operator restored =
          new Operator(setup.config(), Shape.USUAL, 1, operator.checkpoint().write())) {
        assertThat(restored.state("owner", maps).values())
            .hasSize(KEYS)
            .allMatch(counter -> counter[0] == 1);
      }
    }
  }
}
