package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.tier.FrozenView;
import io.spillway.tier.RecordCursor;
import io.spillway.timer.FrozenTimers;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.Supplier;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A timer queue's records, from the heap and then from the store: each is a key with no value. */
final class TimerSource<T> extends CanonicalSource {
  private final FrozenTimers<T> queue;
  private final Supplier<FrozenView> view;
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private Iterator<T> hot = Collections.emptyIterator();
  private @Nullable RecordCursor spilled;
  private byte[] prefix = NO_BYTES;

  TimerSource(FrozenTimers<T> queue, Supplier<FrozenView> view) {
    this.queue = queue;
    this.view = view;
  }

  @Override
  void open(int keyGroup, int group, byte[] groupPrefix) {
    hot = queue.hot.getIteratorForKeyGroup(keyGroup);
    spilled = new RecordCursor(view.get(), queue.state, group);
    prefix = groupPrefix;
  }

  @Override
  boolean next() throws IOException {
    if (hot.hasNext()) {
      out.clear();
      out.write(prefix);
      queue.hot.getMetaInfo().getElementSerializer().serialize(hot.next(), out);
      key = out.getCopyOfBuffer();
      return true;
    }
    RecordBatch record = requireNonNull(spilled).next();
    if (record != null) {
      key = record.keyAfter(prefix);
    }
    return record != null;
  }
}
