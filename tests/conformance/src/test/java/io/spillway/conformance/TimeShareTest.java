package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.junit.jupiter.api.Test;

/** Each test keeps the task in one place until the samples show it there. */
class TimeShareTest {
  private static final ValueStateDescriptor<Long> COUNT =
      new ValueStateDescriptor<>("count", Types.LONG);
  private static final List<String> PARTS = List.of("heap", "serializer", "store", "disk", "move");

  @Test
  void aSerializerThatBlocksIsNamedWithItsState() throws Exception {
    ValueStateDescriptor<Long> slow = new ValueStateDescriptor<>("slow", new SleepingSerializer());
    try (Operator operator = new Operator(config("always"), Shape.USUAL)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      operator.idleUntilAsserted(
          () -> {
            for (int key = 0; key < 5; key++) {
              operator.state("key" + key, slow).update(1L);
              operator.state("key" + key, COUNT).update(1L);
            }
            assertThat(gauges.value("bottleneck")).isEqualTo("serializer");
          });
      assertThat((String) gauges.value("advice"))
          .startsWith("The serializer of state 'slow' takes");
      assertThat((String) gauges.value("busiestStates")).matches("slow: .*\ncount: .*");
      assertThat(share(gauges, "state.slow.serializer"))
          .isGreaterThan(10 * share(gauges, "state.count.serializer"));
      assertThat(PARTS.stream().mapToDouble(part -> share(gauges, part)).sum())
          .isCloseTo((Double) gauges.value("timeShare"), within(1e-9));
    }
  }

  @Test
  void stateOnTheHeapTakesTimeOnlyThere() throws Exception {
    try (Operator operator = new Operator(config("never"), Shape.USUAL)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      ValueState<Long> count = operator.state("key", COUNT);
      operator.idleUntilAsserted(
          () -> {
            for (long turn = 0; turn < 1_000_000; turn++) {
              count.update(turn);
            }
            assertThat(share(gauges, "state.count.heap")).isGreaterThan(0.1);
          });
      assertThat(share(gauges, "disk")).isZero();
    }
  }

  @Test
  void theJobsOwnFunctionIsNotCounted() throws Exception {
    ReducingStateDescriptor<Long> sum =
        new ReducingStateDescriptor<>("sum", (first, second) -> first + sleep(second), Types.LONG);
    try (Operator operator = new Operator(config("never"), Shape.USUAL)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      operator.idleUntilAsserted(
          () -> {
            operator.state("key", sum).add(1L);
            assertThat((String) gauges.value("advice")).doesNotContain("too early");
          });
      assertThat((String) gauges.value("advice"))
          .matches("State is not the bottleneck: it takes \\d% of the task's time.");
      assertThat(gauges.value("heapBudgetReason")).isEqualTo("heap usage");
    }
  }

  private static Configuration config(String mode) {
    return Configuration.fromMap(
        Map.of(
            "state.backend.type",
            "spillway",
            "state.backend.spillable.mode",
            mode,
            "state.backend.spillable.metrics.per-state",
            "true"));
  }

  private static double share(Gauges gauges, String part) {
    return (Double) gauges.value(part + "TimeShare");
  }

  private static long sleep(long result) {
    LockSupport.parkNanos(20_000_000);
    return result;
  }

  private static final class SleepingSerializer extends TypeSerializerSingleton<Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public boolean isImmutableType() {
      return true;
    }

    @Override
    public Long createInstance() {
      return 0L;
    }

    @Override
    public Long copy(Long from) {
      return from;
    }

    @Override
    public Long copy(Long from, Long reuse) {
      return from;
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
      target.writeLong(source.readLong());
    }

    @Override
    public int getLength() {
      return Long.BYTES;
    }

    @Override
    public void serialize(Long number, DataOutputView target) throws IOException {
      target.writeLong(sleep(number));
    }

    @Override
    public Long deserialize(DataInputView source) throws IOException {
      return source.readLong();
    }

    @Override
    public Long deserialize(Long reuse, DataInputView source) throws IOException {
      return source.readLong();
    }

    @Override
    public TypeSerializerSnapshot<Long> snapshotConfiguration() {
      return LongSerializer.INSTANCE.snapshotConfiguration();
    }
  }
}
