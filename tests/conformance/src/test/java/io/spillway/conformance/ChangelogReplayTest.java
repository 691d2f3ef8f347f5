package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Flink applies a changelog through states of the old serializers. The job's come afterwards. */
class ChangelogReplayTest {
  private static final int KEYS = 3000;

  @ParameterizedTest
  @MethodSource("io.spillway.conformance.Setup#all")
  void replayedStateMigratesAndThenKeepsChangesInPlace(Setup setup) throws Exception {
    List<KeyedStateHandle> base;
    try (Operator hashmap = new Operator(Backends.hashmap(), Shape.USUAL)) {
      for (long key = 0; key < KEYS; key += 2) {
        hashmap.state("key " + key, numbers(false)).put(0, key);
      }
      base = hashmap.checkpoint().write();
    }
    try (Operator operator = new Operator(setup.incrementalConfig(), Shape.USUAL, 1, base)) {
      // Each file of changes registers its states again.
      for (int file = 1; file <= 2; file++) {
        MapState<Integer, Long> numbers = forReplay(operator, numbers(false));
        ListState<long[]> arrays = forReplay(operator, arrays());
        for (long key = 0; key < KEYS; key++) {
          operator.select("key " + key);
          numbers.put(file, -key);
          arrays.add(new long[] {key});
        }
      }
      for (long key = 0; key < KEYS; key++) {
        operator.state("key " + key, arrays()).get().iterator().next()[0]++;
      }
      assertExact(operator, setup.sharesValues());
      try (Operator restored =
          new Operator(setup.config(), Shape.USUAL, 2, operator.checkpoint().write())) {
        assertExact(restored, setup.sharesValues());
      }
    }
  }

  private static void assertExact(Operator operator, boolean keepsChanges) throws Exception {
    for (long key = 0; key < KEYS; key++) {
      MapState<Integer, Long> numbers = operator.state("key " + key, numbers(true));
      assertThat(Arrays.asList(numbers.get(0), numbers.get(1), numbers.get(2)))
          .containsExactly(key % 2 == 0 ? key : null, -key, -key);
      assertThat(operator.state("key " + key, arrays()).get())
          .containsExactly(new long[] {keepsChanges ? key + 1 : key}, new long[] {key});
    }
  }

  @SuppressWarnings("unchecked")
  private static <S extends org.apache.flink.api.common.state.State, V> S forReplay(
      Operator operator, StateDescriptor<S, V> descriptor) throws Exception {
    S state =
        operator
            .subtasks
            .get(0)
            .backend
            .createOrUpdateInternalState(
                VoidNamespaceSerializer.INSTANCE,
                descriptor,
                StateSnapshotTransformer.StateSnapshotTransformFactory.noTransform(),
                true);
    ((InternalKvState<?, VoidNamespace, ?>) state).setCurrentNamespace(VoidNamespace.INSTANCE);
    return state;
  }

  private static MapStateDescriptor<Integer, Long> numbers(boolean wide) {
    return new MapStateDescriptor<>("numbers", IntSerializer.INSTANCE, new NumberSerializer(wide));
  }

  private static ListStateDescriptor<long[]> arrays() {
    return new ListStateDescriptor<>("arrays", LongPrimitiveArraySerializer.INSTANCE);
  }
}
