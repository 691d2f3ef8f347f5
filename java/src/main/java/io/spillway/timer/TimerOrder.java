package io.spillway.timer;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.jspecify.annotations.Nullable;

/**
 * The order of the timers on the heap. A binary heap does not tell which come after its first, so
 * the next few can be <i>staged</i> in a sorted list in front of it. Those go first among equals.
 */
final class TimerOrder<T extends HeapPriorityQueueElement & PriorityComparable<? super T>> {
  final HotTimers<T> unstaged = new HotTimers<>();

  /** The last fires first. */
  private final List<T> staged = new ArrayList<>();

  int size() {
    return unstaged.size() + staged.size();
  }

  int stagedCount() {
    return staged.size();
  }

  @Nullable T peek() {
    return isHeadStaged() ? stagedAt(0) : unstaged.peek();
  }

  @Nullable T poll() {
    return isHeadStaged() ? staged.remove(staged.size() - 1) : unstaged.poll();
  }

  /** True if it is the new head. */
  boolean add(T timer) {
    return unstaged.add(timer) && !isHeadStaged();
  }

  /** Takes the very object that was added. True if it was the head. */
  boolean remove(T timer) {
    boolean wasHead = timer == peek();
    if (timer.getInternalIndex() == HeapPriorityQueueElement.NOT_CONTAINED) {
      staged.removeIf(other -> other == timer);
    } else {
      unstaged.remove(timer);
    }
    return wasHead;
  }

  /** Stages the first timer that is not staged. */
  void stage(T first) {
    unstaged.remove(first);
    first.setInternalIndex(HeapPriorityQueueElement.NOT_CONTAINED);
    int position = 0;
    while (position < staged.size() && first.comparePriorityTo(staged.get(position)) < 0) {
      position++;
    }
    staged.add(position, first);
  }

  /** The staged timer that has so many before it. */
  T stagedAt(int distance) {
    return staged.get(staged.size() - 1 - distance);
  }

  private boolean isHeadStaged() {
    if (staged.isEmpty()) {
      return false;
    }
    T other = unstaged.peek();
    return other == null || other.comparePriorityTo(stagedAt(0)) >= 0;
  }
}
