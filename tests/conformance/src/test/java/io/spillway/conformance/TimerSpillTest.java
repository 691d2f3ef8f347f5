package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Many timers, against a sorted model, across a checkpoint and a rescale. */
class TimerSpillTest {
  private static final int TIMERS = 60_000;
  private static final Shape SHAPE = Shape.USUAL.withManagedBytes(1 << 20);

  @ParameterizedTest(name = "mode={0} timestamps={1}")
  @CsvSource({"always, 1", "always, 1000000", "random, 1", "random, 1000000", "never, 1000"})
  void timersFireOnceAndInOrder(String mode, int timestamps) throws Exception {
    Configuration config = Backends.spillway(Map.of("mode", mode));
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    Set<TimerHeapInternalTimer<Object, Object>> model = new HashSet<>();
    List<KeyedStateHandle> handles;
    Set<TimerHeapInternalTimer<Object, Object>> atCheckpoint;
    try (Operator operator = new Operator(config, SHAPE)) {
      // Many of these steps meet a timer that exists, to add it again or to delete it.
      for (int step = 0; step < 3 * TIMERS; step++) {
        var timer = timer(random.nextInt(TIMERS), timestamps);
        var queue = operator.select(timer.getKey()).timers("timers", Namespaces.NONE);
        if (random.nextInt(3) == 0) {
          queue.remove(timer);
          model.remove(timer);
        } else {
          queue.add(timer);
          model.add(timer);
        }
        assertThat(queue.size()).isEqualTo(model.size());
      }
      if (!mode.equals("never")) {
        operator.awaitGaugeAbove("managedMemoryReads", TIMERS / 10);
      }
      PendingSnapshot checkpoint = operator.checkpoint();
      atCheckpoint = new HashSet<>(model);
      assertFiresAll(operator, model);
      handles = checkpoint.write();
    }
    try (Operator rescaled = new Operator(config, SHAPE, 3, handles)) {
      assertFiresAll(rescaled, atCheckpoint);
    }
  }

  private static TimerHeapInternalTimer<Object, Object> timer(int number, int timestamps) {
    long timestamp = new SplittableRandom(number).nextInt(timestamps) - timestamps / 2;
    return new TimerHeapInternalTimer<>(timestamp, "key " + number, VoidNamespace.INSTANCE);
  }

  private static void assertFiresAll(
      Operator operator, Set<TimerHeapInternalTimer<Object, Object>> expected) throws Exception {
    for (Subtask subtask : operator.subtasks) {
      var queue = subtask.timers("timers", Namespaces.NONE);
      var state =
          subtask.backend.getPartitionedState(
              VoidNamespace.INSTANCE,
              VoidNamespaceSerializer.INSTANCE,
              new ValueStateDescriptor<>("value", Types.INT));
      long last = Long.MIN_VALUE;
      for (var timer = queue.peek(); timer != null; timer = queue.peek()) {
        // State moves here, which must not move the head.
        queue.remove(absentLike(timer));
        subtask.backend.setCurrentKey(timer.getKey());
        assertThat(queue.poll()).isSameAs(timer);
        // Timers that use state are taken from the queue ahead of their turn, to prefetch that.
        assertThat(state.value()).isNull();
        assertThat(timer.getTimestamp()).isGreaterThanOrEqualTo(last);
        assertThat(expected.remove(timer)).as("%s is expected", timer).isTrue();
        last = timer.getTimestamp();
      }
    }
    assertThat(expected).isEmpty();
  }

  private static TimerHeapInternalTimer<Object, Object> absentLike(
      TimerHeapInternalTimer<Object, Object> timer) {
    return new TimerHeapInternalTimer<>(
        timer.getTimestamp() + 1, timer.getKey(), VoidNamespace.INSTANCE);
  }
}
