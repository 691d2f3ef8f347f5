package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/** State of every kind under many keys, with a large list and a large map, for any backend. */
final class Accounts {
  static final int KEYS = 600;

  private static final int LARGE_ELEMENTS = 1500;

  private Accounts() {}

  /** Writes, and then changes and deletes a part. */
  static void fill(Operator operator) throws Exception {
    for (int round = 0; round < 2; round++) {
      for (int number = 0; number < KEYS; number++) {
        String key = "key " + number;
        operator.state(key, Fixture.VALUE).update((long) number + round);
        operator.state(key, Fixture.LIST).add(round + "," + number);
        operator.state(key, Fixture.MAP).put("round " + round, round == 0 ? null : number);
        operator.state(key, Fixture.SUM).add((long) number);
        operator.state(key, Fixture.DIGITS).add(round);
        Fixture.windowed(operator, key, "window " + round).update(key);
        operator
            .select(key)
            .timers(Fixture.TIMERS, Namespaces.TEXT)
            .add(new TimerHeapInternalTimer<>(number, key, "" + round));
      }
    }
    for (int number = 0; number < KEYS; number += 7) {
      operator.state("key " + number, Fixture.VALUE).clear();
      operator.state("key " + number, Fixture.MAP).remove("round 0");
    }
    for (int number = 0; number < LARGE_ELEMENTS; number++) {
      operator.state("large", Fixture.LIST).add(Fixture.largeElement(number));
      operator.state("large", Fixture.MAP).put(Fixture.largeElement(number), number);
    }
  }

  /** It uses up the timers. */
  static void assertExact(Operator operator) throws Exception {
    for (int number = 0; number < KEYS; number++) {
      String key = "key " + number;
      boolean isThinned = number % 7 == 0;
      assertThat(operator.state(key, Fixture.VALUE).value())
          .isEqualTo(isThinned ? null : (Long) (number + 1L));
      assertThat(operator.state(key, Fixture.LIST).get())
          .containsExactly("0," + number, "1," + number);
      assertThat(operator.state(key, Fixture.MAP).keys()).hasSize(isThinned ? 1 : 2);
      assertThat(operator.state(key, Fixture.MAP).get("round 0")).isNull();
      assertThat(operator.state(key, Fixture.MAP).get("round 1")).isEqualTo(number);
      assertThat(operator.state(key, Fixture.SUM).get()).isEqualTo(2L * number);
      assertThat(operator.state(key, Fixture.DIGITS).get()).isEqualTo("<01>");
      assertThat(Fixture.windowed(operator, key, "window 1").value()).isEqualTo(key);
    }
    List<String> large =
        IntStream.range(0, LARGE_ELEMENTS)
            .mapToObj(Fixture::largeElement)
            .collect(Collectors.toList());
    assertThat(operator.state("large", Fixture.LIST).get()).containsExactlyElementsOf(large);
    assertThat(new HashSet<>(large))
        .isEqualTo(
            StreamSupport.stream(operator.state("large", Fixture.MAP).keys().spliterator(), false)
                .collect(Collectors.toSet()));
    int timers = 0;
    for (Subtask subtask : operator.subtasks) {
      var queue = subtask.timers(Fixture.TIMERS, Namespaces.TEXT);
      for (var timer = queue.poll(); timer != null; timer = queue.poll(), timers++) {
        assertThat(timer.getKey()).isEqualTo("key " + timer.getTimestamp());
      }
    }
    assertThat(timers).isEqualTo(2 * KEYS);
  }
}
