package io.spillway.timer;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueStateSnapshot;

/** A queue's part in a snapshot. Its spilled timers are in the snapshot's view. */
@Internal
public final class FrozenTimers<T> {
  /** The state number of the spilled timers. */
  public final int state;

  public final HeapPriorityQueueStateSnapshot<T> hot;

  private final Runnable end;
  private final AtomicBoolean released = new AtomicBoolean();

  FrozenTimers(int state, HeapPriorityQueueStateSnapshot<T> hot, Runnable end) {
    this.state = state;
    this.hot = hot;
    this.end = end;
  }

  /** Any thread may call this. */
  public void release() {
    if (!released.getAndSet(true)) {
      end.run();
    }
  }
}
