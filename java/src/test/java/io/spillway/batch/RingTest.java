package io.spillway.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RingTest {
  private final Ring<Integer> ring = new Ring<>(5);

  @Test
  void aFullRingThatShrinksLosesNothingAndStaysFullUntilItIsRead() {
    IntStream.range(0, 5).forEach(ring::add);
    ring.setReserve(3);

    for (int expected = 0; expected < 4; expected++) {
      assertThat(ring.isFull()).isTrue();
      assertThat(ring.remove()).isEqualTo(expected);
    }
    assertThat(ring.isFull()).isFalse();
    ring.add(5);
    assertThat(ring.isFull()).isTrue();

    ring.setReserve(2);
    assertThat(ring.isFull()).isFalse();
  }

  @Test
  void itIsAQueueWhateverTheReserveDoes() {
    SplittableRandom random = new SplittableRandom(1);
    ArrayDeque<Integer> model = new ArrayDeque<>();
    int reserve = 0;
    for (int step = 0; step < 5000; step++) {
      assertThat(ring.isFull()).isEqualTo(model.size() >= 5 - reserve);
      assertThat(ring.isEmpty()).isEqualTo(model.isEmpty());
      int choice = random.nextInt(8);
      if (choice == 0) {
        reserve = random.nextInt(5);
        ring.setReserve(reserve);
      } else if (choice < 5 && !ring.isFull()) {
        ring.add(step);
        model.add(step);
      } else if (!ring.isEmpty()) {
        assertThat(ring.remove()).isEqualTo(model.remove());
      }
    }
  }
}
