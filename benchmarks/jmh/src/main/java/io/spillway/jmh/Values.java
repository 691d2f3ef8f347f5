package io.spillway.jmh;

import java.io.IOException;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** The operations of a {@link ValueState}. */
final class Values<T> extends KeyedSubject {
  private final ValueState<T> state;
  private final LongFunction<T> fromNumber;
  private final ToLongFunction<T> toNumber;

  private Values(
      Subtask task,
      ValueStateDescriptor<T> descriptor,
      LongFunction<T> fromNumber,
      ToLongFunction<T> toNumber)
      throws Exception {
    super(task);
    this.state = task.state(descriptor);
    this.fromNumber = fromNumber;
    this.toNumber = toNumber;
  }

  static Values<Long> plain(Subtask task) throws Exception {
    return new Values<>(task, numbers(), Long::valueOf, Long::longValue);
  }

  static Values<Long> withTtl(Subtask task) throws Exception {
    return new Values<>(task, expiring(numbers()), Long::valueOf, Long::longValue);
  }

  /** Mutable values, which Spillway can neither unbox nor take to be unchanged after a read. */
  static Values<Tuple2<Long, Long>> objects(Subtask task) throws Exception {
    return new Values<Tuple2<Long, Long>>(
        task,
        new ValueStateDescriptor<>("value", Types.TUPLE(Types.LONG, Types.LONG)),
        number -> Tuple2.of(number, -number),
        pair -> pair.f0);
  }

  long get() throws IOException {
    return toNumber.applyAsLong(state.value());
  }

  void update() throws IOException {
    state.update(fromNumber.apply(task.freshNumber()));
  }

  void clear() {
    state.clear();
  }

  @Override
  public void fill() throws IOException {
    update();
  }

  @Override
  void readInto(List<Long> contents) throws IOException {
    T value = state.value();
    if (value != null) {
      contents.add(toNumber.applyAsLong(value));
    }
  }

  private static ValueStateDescriptor<Long> numbers() {
    return new ValueStateDescriptor<>("value", Types.LONG);
  }
}
