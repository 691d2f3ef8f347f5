package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.junit.jupiter.api.Test;

/** Using one element of a spilled collection converts no other, and keeps changes in place. */
public class StoredCollectionTest {
  private static final int KEYS = 500;
  private static final int ELEMENTS = 5;

  /** One in 64 spilled values is tracked, and its collection is then read as one object. */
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

  @Test
  void puttingAndListingKeysReadNoValue() throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, new CounterSerializer());
    try (Operator operator = restoredWith(maps)) {
      for (int key = 0; key < KEYS; key++) {
        MapState<Integer, Counter> map = operator.state("key" + key, maps);
        map.put(1, new Counter(7));
        map.remove(0);
        assertThat(map.contains(2)).isTrue();
        assertThat(map.isEmpty()).isFalse();
        assertThat(map.keys()).containsExactly(1, 2, 3, 4);
      }
      assertThat(DESERIALIZED).hasValue(0);
    }
  }

  @Test
  void anIterationReadsOnlyTheValuesThatItIsAskedFor() throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, new CounterSerializer());
    try (Operator operator = restoredWith(maps)) {
      for (int key = 0; key < KEYS; key++) {
        for (Map.Entry<Integer, Counter> entry : operator.state("key" + key, maps).entries()) {
          if (entry.getKey() == 2) {
            entry.getValue().count += 10;
          }
        }
      }
      assertThat(DESERIALIZED).hasValueBetween(KEYS, KEYS + KEYS / 8);
      assertThat(operator.state("key0", maps).values())
          .extracting(counter -> counter.count)
          .containsExactly(0, 1, 12, 3, 4);
    }
  }

  @Test
  void anElementThatWasJustAddedCanBeChangedAfterItsListIsRead() throws Exception {
    var lists = new ListStateDescriptor<>("lists", long[].class);
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int element = 0; element < 200; element++) {
        for (int key = 0; key < KEYS; key++) {
          operator.state("key" + key, lists).add(new long[32]);
        }
      }
      long[] added = new long[32];
      operator.state("key0", lists).add(added);
      assertThat(operator.state("key0", lists).get()).hasSize(201);
      added[0] = 7;
      assertThat(operator.state("key0", lists).get()).last().isEqualTo(added);
    }
  }

  /** The job has none of a restored state's objects. */
  private static Operator restoredWith(MapStateDescriptor<Integer, Counter> maps) throws Exception {
    try (Operator first = Operator.spillingAtOnce()) {
      for (int i = 0; i < KEYS * ELEMENTS; i++) {
        first.state("key" + i / ELEMENTS, maps).put(i % ELEMENTS, new Counter(i % ELEMENTS));
      }
      var handles = first.checkpoint().write();
      DESERIALIZED.set(0);
      return new Operator(Backends.spillway(Map.of("mode", "always")), Shape.USUAL, 1, handles);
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
