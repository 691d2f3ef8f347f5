package io.spillway.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimerOrderTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 5, 1000})
  void stagingChangesNeitherTheHeadNorTheOrder(int timestamps) {
    SplittableRandom random = new SplittableRandom(timestamps);
    TimerOrder<TimerHeapInternalTimer<Integer, String>> order = new TimerOrder<>();
    List<TimerHeapInternalTimer<Integer, String>> model = new ArrayList<>();
    int mostStaged = 0;
    for (int step = 0; step < 20_000; step++) {
      var head = order.peek();
      int choice = model.isEmpty() ? 0 : random.nextInt(model.size() < 100 ? 7 : 6);
      if (choice < 2 || choice == 6) {
        var timer = new TimerHeapInternalTimer<>(random.nextInt(timestamps), step, "");
        model.add(timer);
        boolean leads = head == null || timer.getTimestamp() < head.getTimestamp();
        assertThat(order.add(timer)).isEqualTo(leads);
        assertThat(order.peek()).isSameAs(leads ? timer : head);
      } else if (choice == 2) {
        assertThat(model).allMatch(other -> other.getTimestamp() >= head.getTimestamp());
        assertThat(order.poll()).isSameAs(head);
        assertThat(model.remove(head)).isTrue();
      } else if (choice == 3) {
        var timer = model.remove(random.nextInt(model.size()));
        assertThat(order.remove(timer)).isEqualTo(timer == head);
      } else if (!order.unstaged.isEmpty() && order.stagedCount() < 20) {
        order.stage(order.unstaged.peek());
        assertThat(order.peek()).isSameAs(head);
      }
      assertThat(order.size()).isEqualTo(model.size());
      mostStaged = Math.max(mostStaged, order.stagedCount());
    }
    assertThat(mostStaged).isEqualTo(20);
  }
}
