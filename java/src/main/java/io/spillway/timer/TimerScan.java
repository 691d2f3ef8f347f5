package io.spillway.timer;

import io.spillway.codec.RecordBatch;
import io.spillway.tier.FrozenView;
import io.spillway.tier.RecordCursor;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.FlinkRuntimeException;

/** The timers that a queue had when the scan began: those on the heap, then the spilled ones. */
final class TimerScan<T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
    implements CloseableIterator<T> {
  private final SpillableTimerQueue<T> queue;
  private final ArrayDeque<T> ahead = new ArrayDeque<>();
  private final FrozenView view;
  private final int endGroup;
  private RecordCursor records;
  private int group;

  /** Copies {@code hot}, and freezes the spilled timers of a range of groups. */
  TimerScan(SpillableTimerQueue<T> queue, Iterator<T> hot, int firstGroup, int endGroup) {
    this.queue = queue;
    this.group = firstGroup;
    this.endGroup = endGroup;
    hot.forEachRemaining(ahead::add);
    view = queue.cold.freeze();
    view.closeWith(this);
    records = new RecordCursor(view, queue.cold.state, firstGroup);
  }

  @Override
  public boolean hasNext() {
    try {
      while (ahead.isEmpty() && group < endGroup) {
        RecordBatch record = records.next();
        if (record != null) {
          ahead.add(queue.read(record));
        } else {
          records = new RecordCursor(view, queue.cold.state, ++group);
        }
      }
    } catch (IOException e) {
      throw new FlinkRuntimeException("Spillway could not scan timers: " + e, e);
    }
    if (ahead.isEmpty()) {
      close();
    }
    return !ahead.isEmpty();
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return ahead.remove();
  }

  @Override
  public void close() {
    view.close();
  }
}
