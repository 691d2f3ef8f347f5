package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Values, lists and maps that are larger than any buffer or extent is likely to be. */
class LargeValueTest {
  /** In characters, of a byte or more each. */
  private static final int[] LENGTHS = {10, 66_000, 300_000, 2_200_000};

  private static final int ELEMENT_LENGTH = 1_000;

  private final ValueStateDescriptor<String> values =
      new ValueStateDescriptor<>("values", StringSerializer.INSTANCE);
  private final ListStateDescriptor<String> lists =
      new ListStateDescriptor<>("lists", StringSerializer.INSTANCE);
  private final MapStateDescriptor<Integer, String> maps =
      new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, StringSerializer.INSTANCE);

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void growShrinkAndRestore(Setup setup) throws Exception {
    Shape shape = Shape.USUAL.withManagedBytes(4 << 20);
    SplittableRandom random = setup.newRandom();
    try (Operator tested = new Operator(setup.config(), shape);
        Operator reference = new Operator(Backends.hashmap(), shape)) {
      write(0, random, tested, reference);
      List<Integer> atCheckpoint = digests(reference);
      assertThat(digests(tested)).isEqualTo(atCheckpoint);
      PendingSnapshot checkpoint = tested.checkpoint();

      write(1, random, tested, reference);
      assertThat(digests(tested)).isEqualTo(digests(reference));
      if (setup.mode.equals("always")) {
        tested.awaitGaugeAbove("spilledBytes", 2 << 20);
      }

      try (Operator restored = new Operator(setup.config(), shape, 2, checkpoint.write())) {
        assertThat(digests(restored)).isEqualTo(atCheckpoint);
      }
    }
  }

  /** From one round to the next, the largest entries become the smallest and the others grow. */
  private void write(int round, SplittableRandom random, Operator... operators) throws Exception {
    for (int key = 0; key < LENGTHS.length; key++) {
      String text = ValueType.text(random, LENGTHS[(key + round) % LENGTHS.length]);
      for (Operator operator : operators) {
        operator.state("key " + key, values).update(text);
        ListState<String> list = operator.state("key " + key, lists);
        list.update(List.of(text));
        list.add("last");
        Map<Integer, String> pieces = new HashMap<>();
        for (int start = 0; start < text.length(); start += ELEMENT_LENGTH) {
          pieces.put(start, text.substring(start, Math.min(text.length(), start + ELEMENT_LENGTH)));
        }
        MapState<Integer, String> map = operator.state("key " + key, maps);
        map.clear();
        map.putAll(pieces);
      }
    }
  }

  /** Hashes of all entries, which keep megabytes of text out of a failure's message. */
  private List<Integer> digests(Operator operator) throws Exception {
    List<Integer> digests = new ArrayList<>();
    for (int key = 0; key < LENGTHS.length; key++) {
      digests.add(operator.state("key " + key, values).value().hashCode());
      operator.state("key " + key, lists).get().forEach(text -> digests.add(text.hashCode()));
      Map<Integer, String> pieces = new TreeMap<>();
      for (Map.Entry<Integer, String> entry : operator.state("key " + key, maps).entries()) {
        pieces.put(entry.getKey(), entry.getValue());
      }
      digests.add(pieces.toString().hashCode());
    }
    return digests;
  }
}
