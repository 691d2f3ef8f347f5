package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.junit.jupiter.api.Test;

/** Using one element of a spilled collection converts no other, and keeps changes in place. */
public class PackedCollectionTest {
  private static final int KEYS = 500;
  private static final int ELEMENTS = 5;

  /** One in 64 spilled collections is unpacked, to see whether the job holds on to its objects. */
  private static final int SAMPLED_ELEMENTS = KEYS * ELEMENTS / 8;

  private static final AtomicInteger DESERIALIZED = new AtomicInteger();

  @Test
  void addingToAListReadsNoElement() throws Exception {
    var lists = new ListStateDescriptor<>("lists", new CounterSerializer());
    try (Operator operator = Operator.spillingAtOnce()) {
      operator.letGoOfObjects(key -> operator.state(key, lists).add(new Counter(0)));
      DESERIALIZED.set(0);
      for (int element = 0; element < ELEMENTS; element++) {
        for (int key = 0; key < KEYS; key++) {
          Counter added = new Counter(element);
          operator.state("key" + key, lists).add(added);
          added.count += 10;
        }
      }
      assertThat(DESERIALIZED).hasValueLessThan(SAMPLED_ELEMENTS);
      DESERIALIZED.set(0);

      for (int key = 0; key < KEYS; key++) {
        operator.state("key" + key, lists).add(new Counter(-1));
        assertThat(operator.state("key" + key, lists).get())
            .extracting(counter -> counter.count)
            .containsExactly(10, 11, 12, 13, 14, -1);
      }
      assertThat(DESERIALIZED).hasValueBetween(KEYS * ELEMENTS, KEYS * ELEMENTS + SAMPLED_ELEMENTS);
    }
  }

  @Test
  void gettingFromAMapReadsOneValue() throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, new CounterSerializer());
    try (Operator operator = Operator.spillingAtOnce()) {
      operator.letGoOfObjects(key -> operator.state(key, maps).put(0, new Counter(0)));
      for (int key = 0; key < KEYS; key++) {
        for (int element = 0; element < ELEMENTS; element++) {
          operator.state("key" + key, maps).put(element, new Counter(element));
        }
      }
      DESERIALIZED.set(0);
      for (int key = 0; key < KEYS; key++) {
        operator.state("key" + key, maps).get(2).count += 10;
      }
      assertThat(DESERIALIZED).hasValueBetween(KEYS, KEYS + SAMPLED_ELEMENTS);

      for (int key = 0; key < KEYS; key++) {
        Counter held = operator.state("key" + key, maps).get(3);
        assertThat(operator.state("key" + key, maps).values())
            .contains(held)
            .extracting(counter -> counter.count)
            .containsExactlyInAnyOrder(0, 1, 12, 3, 4);
      }
    }
  }

  /** It is equal only to itself. */
  static final class Counter {
    int count;

    Counter(int count) {
      this.count = count;
    }
  }

  /** Counts what it reads. */
  public static final class CounterSerializer extends MutableSerializer<Counter> {
    private static final long serialVersionUID = 1L;

    @Override
    public Counter copy(Counter from) {
      return new Counter(from.count);
    }

    @Override
    public void serialize(Counter counter, DataOutputView out) throws IOException {
      out.writeInt(counter.count);
    }

    @Override
    public Counter deserialize(DataInputView in) throws IOException {
      DESERIALIZED.incrementAndGet();
      return new Counter(in.readInt());
    }
  }
}
