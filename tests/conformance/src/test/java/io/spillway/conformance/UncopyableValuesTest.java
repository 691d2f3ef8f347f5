package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A serializer whose copy throws is good enough for RocksDB, and so it is for Spillway. */
class UncopyableValuesTest {
  private static final int KEYS = 1_000;

  private final ValueStateDescriptor<List<Long>> values =
      new ValueStateDescriptor<>("values", new Uncopying());
  private final ListStateDescriptor<List<Long>> lists =
      new ListStateDescriptor<>("lists", new Uncopying());
  private final MapStateDescriptor<Integer, List<Long>> maps =
      new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, new Uncopying());

  @ParameterizedTest(name = "{0}")
  @MethodSource({"io.spillway.conformance.Setup#all", "io.spillway.conformance.Setup#copied"})
  void stateChangesWhileACheckpointHoldsIt(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (long key = 0; key < KEYS; key++) {
        operator.state("key " + key, values).update(new ArrayList<>(List.of(key)));
        operator.state("key " + key, lists).add(new ArrayList<>(List.of(key)));
        operator.state("key " + key, maps).put(0, new ArrayList<>(List.of(key)));
      }
      PendingSnapshot checkpoint = operator.checkpoint();
      for (long key = 0; key < KEYS; key++) {
        List<Long> value = operator.state("key " + key, values).value();
        value.set(0, -key);
        operator.state("key " + key, values).update(value);
        List<Long> element = operator.state("key " + key, lists).get().iterator().next();
        element.set(0, -key);
        operator.state("key " + key, lists).update(List.of(element));
        List<Long> mapped = operator.state("key " + key, maps).get(0);
        mapped.set(0, -key);
        operator.state("key " + key, maps).put(0, mapped);
      }

      assertState(operator, -1);
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, checkpoint.write())) {
        assertState(restored, 1);
      }
    }
  }

  private void assertState(Operator operator, int sign) throws Exception {
    for (long key = 0; key < KEYS; key++) {
      List<Long> expected = List.of(sign * key);
      assertThat(operator.state("key " + key, values).value()).isEqualTo(expected);
      assertThat(operator.state("key " + key, lists).get()).containsExactly(expected);
      assertThat(operator.state("key " + key, maps).get(0)).isEqualTo(expected);
    }
  }

  /** For lists of one number. */
  public static final class Uncopying extends MutableSerializer<List<Long>> {
    private static final long serialVersionUID = 1L;

    @Override
    public List<Long> copy(List<Long> from) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void serialize(List<Long> list, DataOutputView out) throws IOException {
      out.writeLong(list.get(0));
    }

    @Override
    public List<Long> deserialize(DataInputView in) throws IOException {
      return new ArrayList<>(List.of(in.readLong()));
    }
  }
}
