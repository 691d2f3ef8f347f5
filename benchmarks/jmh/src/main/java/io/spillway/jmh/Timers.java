package io.spillway.jmh;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.CloseableIterator;

/** The operations of the queue under Flink's timer service, with one timer for each key. */
final class Timers implements Subject {
  private static final long SPAN_MS = 1L << 32;

  /** Odd, so that no two keys get the same timestamp and every backend fires in the same order. */
  private static final long SCATTER = 0x9e37_79b1L;

  private final Subtask task;
  private final KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Long, VoidNamespace>> queue;

  Timers(Subtask task) {
    this.task = task;
    queue =
        task.backend.create(
            "timers",
            new TimerSerializer<>(LongSerializer.INSTANCE, VoidNamespaceSerializer.INSTANCE));
  }

  void add() {
    queue.add(currentKeysTimer());
  }

  void delete() {
    queue.remove(currentKeysTimer());
  }

  /** Fires the earliest timer and sets it again after all others, as a periodic timer does. */
  long pollAndAdd() {
    TimerHeapInternalTimer<Long, VoidNamespace> fired = requireNonNull(queue.poll());
    queue.add(timer(fired.getTimestamp() + SPAN_MS, fired.getKey()));
    return fired.getKey();
  }

  @Override
  public void fill() {
    add();
  }

  @Override
  @SuppressWarnings("try") // Flink declares that closing may throw any exception.
  public List<Long> contents(long endKey) throws Exception {
    List<Long> contents = new ArrayList<>();
    try (CloseableIterator<TimerHeapInternalTimer<Long, VoidNamespace>> timers = queue.iterator()) {
      timers.forEachRemaining(
          timer -> contents.add(timer.getTimestamp() * endKey + timer.getKey()));
    }
    Collections.sort(contents);
    return contents;
  }

  /**
   * The fill's first two keys get the earliest timestamps. A timer that is earlier than all spilled
   * ones starts on the heap, so the placement would otherwise hold only after some evictions.
   */
  private TimerHeapInternalTimer<Long, VoidNamespace> currentKeysTimer() {
    long low = task.key() % 4;
    return timer(((task.key() - low) * SCATTER) % SPAN_MS + low, task.backend.getCurrentKey());
  }

  private static TimerHeapInternalTimer<Long, VoidNamespace> timer(long timestamp, Long key) {
    return new TimerHeapInternalTimer<>(timestamp, key, VoidNamespace.INSTANCE);
  }
}
