package io.spillway.timer;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.PriorityComparator;
import org.apache.flink.runtime.state.heap.HeapPriorityQueue;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;

/** Flink's binary heap of timer objects, with a way to find the late ones. */
final class HotTimers<T extends HeapPriorityQueueElement & PriorityComparable<? super T>>
    extends HeapPriorityQueue<T> {
  private static final int INITIAL_CAPACITY = 128;
  private static final int SAMPLES = 32;

  /** The second half of a binary heap is its leaves, among which are the latest timers. */
  private int nextLeaf;

  HotTimers() {
    super(PriorityComparator.forPriorityComparableObjects(), INITIAL_CAPACITY);
  }

  /**
   * Looks at up to {@code places} leaves, and returns those of the latest quarter. Never the head.
   */
  @SuppressWarnings("unchecked")
  List<T> findLate(int places) {
    Object[] heap = queue;
    int firstLeaf = Math.max(size / 2, getHeadElementIndex()) + 1;
    int leaves = size + 1 - firstLeaf;
    List<T> samples = new ArrayList<>();
    for (int i = 0; i < Math.min(SAMPLES, leaves); i++) {
      samples.add((T) heap[firstLeaf + (int) ((long) i * leaves / Math.min(SAMPLES, leaves))]);
    }
    samples.sort(elementPriorityComparator::comparePriority);
    List<T> late = new ArrayList<>();
    for (int i = 0; i < Math.min(places, leaves); i++) {
      nextLeaf = (nextLeaf + 1) % leaves;
      T timer = (T) heap[firstLeaf + nextLeaf];
      if (timer.comparePriorityTo(samples.get(samples.size() * 3 / 4)) >= 0) {
        late.add(timer);
      }
    }
    return late;
  }
}
