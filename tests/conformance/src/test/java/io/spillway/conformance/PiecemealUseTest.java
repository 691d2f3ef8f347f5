package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spilled collections of a few kilobytes are spread only if the job seldom uses them whole. */
class PiecemealUseTest {
  private static final int KEYS = 300;
  private static final int ELEMENTS = 16;

  @ParameterizedTest(name = "read whole: {0}")
  @ValueSource(booleans = {false, true})
  void maps(boolean readsWhole) throws Exception {
    var maps = new MapStateDescriptor<>("maps", Integer.class, String.class);
    Map<Integer, String> expected = new HashMap<>();
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int element = 0; element < ELEMENTS; element++) {
        expected.put(element, text(element));
        for (int key = 0; key < KEYS; key++) {
          operator.state("key" + key, maps).put(element, text(element));
          if (readsWhole) {
            assertThat(operator.state("key" + key, maps).keys()).hasSize(element + 1);
          }
        }
      }
      assertEntries(operator, readsWhole);
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key" + key, maps).entries())
            .containsExactlyInAnyOrderElementsOf(expected.entrySet());
      }
    }
  }

  @ParameterizedTest(name = "read whole: {0}")
  @ValueSource(booleans = {false, true})
  void lists(boolean readsWhole) throws Exception {
    var lists = new ListStateDescriptor<>("lists", String.class);
    List<String> expected = new ArrayList<>();
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int element = 0; element < ELEMENTS; element++) {
        expected.add(text(element));
        for (int key = 0; key < KEYS; key++) {
          operator.state("key" + key, lists).add(text(element));
          if (readsWhole) {
            assertThat(operator.state("key" + key, lists).get()).hasSize(element + 1);
          }
        }
      }
      assertEntries(operator, readsWhole);
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key" + key, lists).get()).containsExactlyElementsOf(expected);
      }
    }
  }

  @Test
  void anElementThatWasJustAddedCanBeChangedAfterItsListIsGathered() throws Exception {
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

  private static String text(int element) {
    return String.valueOf((char) ('a' + element)).repeat(256);
  }

  private static void assertEntries(Operator operator, boolean whole) throws InterruptedException {
    operator.awaitGaugeAbove("spilledBytes", KEYS * ELEMENTS * 256L);
    if (whole) {
      assertThat(operator.gauge("spilledEntries")).isEqualTo(KEYS);
    } else {
      assertThat(operator.gauge("spilledEntries")).isGreaterThan(4 * KEYS);
    }
  }
}
