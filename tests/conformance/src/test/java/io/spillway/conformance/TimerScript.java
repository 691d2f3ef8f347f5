package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/** Operations on a timer queue. Timestamps are few, so that ties and duplicates are common. */
final class TimerScript implements Script {
  private static final int TIMESTAMPS = 16;

  private final String name;
  private final Namespaces namespaces;

  TimerScript(String name, Namespaces namespaces) {
    this.name = name;
    this.namespaces = namespaces;
  }

  @Override
  public String step(Operator operator, Object key, SplittableRandom random) {
    var queue = operator.select(key).timers(name, namespaces);
    var timer = new TimerHeapInternalTimer<>(makeTimestamp(random), key, namespaces.pick(random));
    if (random.nextInt(3) == 0) {
      queue.remove(timer);
    } else {
      boolean isEarliest = queue.isEmpty() || timer.getTimestamp() < queue.peek().getTimestamp();
      boolean headChanged = queue.add(timer);
      if (isEarliest) {
        assertThat(headChanged).as("result of adding the earliest timer").isTrue();
      }
    }
    return summary(operator);
  }

  private String summary(Operator operator) {
    int size = 0;
    long earliest = Long.MAX_VALUE;
    for (Subtask subtask : operator.subtasks) {
      var queue = subtask.timers(name, namespaces);
      size += queue.size();
      if (!queue.isEmpty()) {
        earliest = Math.min(earliest, queue.peek().getTimestamp());
      }
    }
    return size + " timers from " + earliest;
  }

  /** Fires the timers up to a watermark, in the way of Flink's timer service. */
  @Override
  public SortedMap<String, String> scan(Operator operator, SplittableRandom random) {
    long watermark = makeTimestamp(random);
    SortedMap<String, String> fired = new TreeMap<>();
    for (Subtask subtask : operator.subtasks) {
      var queue = subtask.timers(name, namespaces);
      List<Long> timestamps = new ArrayList<>();
      while (!queue.isEmpty() && queue.peek().getTimestamp() <= watermark) {
        var timer = queue.peek();
        subtask.backend.setCurrentKey(timer.getKey());
        assertThat(queue.poll()).isEqualTo(timer);
        timestamps.add(timer.getTimestamp());
        fired.merge(timer.toString(), "fired", String::concat);
      }
      assertThat(timestamps).isSorted();
    }
    return fired;
  }

  @Override
  public SortedMap<String, String> contents(Operator operator) throws Exception {
    SortedMap<String, String> contents = new TreeMap<>();
    for (Subtask subtask : operator.subtasks) {
      try (var timers = subtask.timers(name, namespaces).iterator()) {
        timers.forEachRemaining(timer -> contents.merge(timer.toString(), "set", String::concat));
      }
    }
    return contents;
  }

  private static long makeTimestamp(SplittableRandom random) {
    return (random.nextInt(TIMESTAMPS) - TIMESTAMPS / 2) * 1_000_000_007L;
  }

  @Override
  public String toString() {
    return name;
  }
}
