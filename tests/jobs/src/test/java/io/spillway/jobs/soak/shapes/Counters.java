package io.spillway.jobs.soak.shapes;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Some states that all count a key's visits. */
final class Counters {
  private final List<ValueState<Long>> states = new ArrayList<>();

  Counters(RuntimeContext context, int count) {
    for (int state = 0; state < count; state++) {
      states.add(context.getState(new ValueStateDescriptor<>("count " + state, Types.LONG)));
    }
  }

  void count(int earlier) throws IOException {
    for (ValueState<Long> state : states) {
      Shape.check(Objects.requireNonNullElse(state.value(), 0L), earlier);
      state.update(earlier + 1L);
    }
  }
}
