package io.spillway.conformance;

import java.util.SplittableRandom;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;

/** Operations on value state. */
final class ValueScript<T> extends StateScript<ValueState<T>> {
  private final ValueType<T> type;
  private final boolean mutateInPlace;

  ValueScript(String name, Namespaces namespaces, ValueType<T> type, boolean mutateInPlace) {
    super(new ValueStateDescriptor<>(name, type.serializer), namespaces);
    this.type = type;
    this.mutateInPlace = mutateInPlace;
  }

  @Override
  Object operate(ValueState<T> state, SplittableRandom random) throws Exception {
    int choice = random.nextInt(10);
    if (choice == 0) {
      state.update(null);
      return null;
    }
    if (choice <= 4) {
      T value = type.make(random);
      state.update(value);
      if (mutateInPlace && random.nextBoolean()) {
        type.change(value, random.nextInt(100));
      }
      return null;
    }
    T value = state.value();
    T changed = value == null ? type.make(random) : type.change(value, random.nextInt(100));
    if (value == null || !mutateInPlace || random.nextBoolean()) {
      state.update(changed);
    }
    return changed;
  }

  @Override
  String read(ValueState<T> state) throws Exception {
    return String.valueOf(state.value());
  }
}
