package io.spillway.conformance;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;

/**
 * The states of the stored checkpoints.
 *
 * <p>{@code canonical-v1.bin} is the stream as the backend wrote it, and line n of {@code
 * canonical-v1.offsets} says where key group n begins, counting from 0. Each of {@link #OWN} is a
 * directory with a manifest and its data files, of a full checkpoint and of a later one. Only these
 * have large collections.
 */
final class Fixture {
  static final String CANONICAL = "canonical-v1";

  /** Spillway's formats. {@link FixtureWriter} writes the last. */
  static final List<String> OWN = List.of("spillway-v1", "spillway-v2");

  static final String NEWEST = OWN.get(OWN.size() - 1);

  static final int LARGE_ELEMENTS = 300;

  /** From format 2 on there are so many similar values, enough for a dictionary. */
  static final int TEXTS = 400;

  static final Shape SHAPE = Shape.USUAL.withMaxParallelism(8);
  static final String TIMERS = "timers";

  static final ValueStateDescriptor<Long> VALUE =
      new ValueStateDescriptor<>("value", LongSerializer.INSTANCE);
  static final ListStateDescriptor<String> LIST =
      new ListStateDescriptor<>("list", StringSerializer.INSTANCE);
  static final MapStateDescriptor<String, Integer> MAP =
      new MapStateDescriptor<>("map", StringSerializer.INSTANCE, IntSerializer.INSTANCE);
  static final ReducingStateDescriptor<Long> SUM =
      new ReducingStateDescriptor<>("sum", Long::sum, LongSerializer.INSTANCE);
  static final AggregatingStateDescriptor<Integer, String, String> DIGITS =
      new AggregatingStateDescriptor<>("digits", new Digits(), StringSerializer.INSTANCE);
  static final ValueStateDescriptor<String> WINDOWED =
      new ValueStateDescriptor<>("windowed", StringSerializer.INSTANCE);

  private Fixture() {}

  static String largeElement(int number) {
    return number + "x".repeat(200);
  }

  static List<String> largeElements() {
    return IntStream.range(0, LARGE_ELEMENTS)
        .mapToObj(Fixture::largeElement)
        .collect(Collectors.toList());
  }

  /** The state whose key and namespace both vary in length. */
  static ValueState<String> windowed(Operator operator, String key, String namespace)
      throws Exception {
    return operator
        .select(key)
        .backend
        .getPartitionedState(namespace, StringSerializer.INSTANCE, WINDOWED);
  }

  /** Its input, accumulator and result all differ, so storing the wrong one shows. */
  private static final class Digits implements AggregateFunction<Integer, String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String createAccumulator() {
      return "";
    }

    @Override
    public String add(Integer digit, String digits) {
      return digits + digit;
    }

    @Override
    public String getResult(String digits) {
      return "<" + digits + ">";
    }

    @Override
    public String merge(String first, String second) {
      return first + second;
    }
  }
}
