package io.spillway.checkpoint;

import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueStateSnapshot;

/** A timer queue's records: each timer is a key, and has no value. */
final class TimerSource<T> extends CanonicalSource {
  private final HeapPriorityQueueStateSnapshot<T> queue;
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private Iterator<T> timers = Collections.emptyIterator();
  private byte[] prefix = NO_BYTES;

  TimerSource(HeapPriorityQueueStateSnapshot<T> queue) {
    this.queue = queue;
  }

  @Override
  void open(int keyGroup, int group, byte[] groupPrefix) {
    timers = queue.getIteratorForKeyGroup(keyGroup);
    prefix = groupPrefix;
  }

  @Override
  boolean next() throws IOException {
    if (!timers.hasNext()) {
      return false;
    }
    out.clear();
    out.write(prefix);
    queue.getMetaInfo().getElementSerializer().serialize(timers.next(), out);
    key = out.getCopyOfBuffer();
    return true;
  }
}
