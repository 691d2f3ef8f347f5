package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.junit.jupiter.api.Test;

/** Using one element of a spilled collection converts no other, and keeps changes in place. */
public class PackedCollectionTest {
  private static final int KEYS = 500;
  private static final int ELEMENTS = 5;
  private static final AtomicInteger DESERIALIZED = new AtomicInteger();

  @Test
  void addingToAListReadsNoElement() throws Exception {
    var lists = new ListStateDescriptor<>("lists", Counter.class);
    try (Operator operator = Operator.spillingAtOnce()) {
      DESERIALIZED.set(0);
      for (int element = 0; element < ELEMENTS; element++) {
        for (int key = 0; key < KEYS; key++) {
          Counter added = new Counter(element);
          operator.state("key" + key, lists).add(added);
          added.count += 10;
        }
      }
      assertThat(DESERIALIZED).hasValue(0);

      for (int key = 0; key < KEYS; key++) {
        operator.state("key" + key, lists).add(new Counter(-1));
        assertThat(operator.state("key" + key, lists).get())
            .extracting(counter -> counter.count)
            .containsExactly(10, 11, 12, 13, 14, -1);
      }
      assertThat(DESERIALIZED).hasValue(KEYS * ELEMENTS);
    }
  }

  @Test
  void gettingFromAMapReadsOneValue() throws Exception {
    var maps = new MapStateDescriptor<>("maps", Integer.class, Counter.class);
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int key = 0; key < KEYS; key++) {
        for (int element = 0; element < ELEMENTS; element++) {
          operator.state("key" + key, maps).put(element, new Counter(element));
        }
      }
      DESERIALIZED.set(0);
      for (int key = 0; key < KEYS; key++) {
        operator.state("key" + key, maps).get(2).count += 10;
      }
      assertThat(DESERIALIZED).hasValue(KEYS);

      for (int key = 0; key < KEYS; key++) {
        Counter held = operator.state("key" + key, maps).get(3);
        assertThat(operator.state("key" + key, maps).values())
            .contains(held)
            .extracting(counter -> counter.count)
            .containsExactlyInAnyOrder(0, 1, 12, 3, 4);
      }
    }
  }

  /** A POJO that is equal only to itself. */
  public static final class Counter {
    public int count;

    /** For the serializer alone. */
    public Counter() {
      DESERIALIZED.incrementAndGet();
    }

    Counter(int count) {
      this.count = count;
    }
  }
}
