package io.spillway.timer;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import io.spillway.snapshot.Views;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/** Copies of the timers that a queue had in a range of key groups when the scan began. */
final class TimerScan<T> implements CloseableIterator<T> {
  private final TimerTable<T> table;
  private final FrozenView view;
  private final int endGroup;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private RecordCursor records;
  private int group;
  private @Nullable T ahead;

  TimerScan(Views views, TimerTable<T> table, int firstGroup, int endGroup) {
    this.table = table;
    this.group = firstGroup;
    this.endGroup = endGroup;
    view = views.freezeKeys(List.of(table.state));
    view.closeWith(this);
    records = new RecordCursor(view, table.state, firstGroup);
  }

  @Override
  public boolean hasNext() {
    while (ahead == null && group < endGroup) {
      RecordBatch record = nextRecord();
      if (record != null) {
        ahead = table.forJob(table.read(record.key(in), group));
      } else {
        records = new RecordCursor(view, table.state, ++group);
      }
    }
    if (ahead == null) {
      close();
    }
    return ahead != null;
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    T next = requireNonNull(ahead);
    ahead = null;
    return next;
  }

  @Override
  public void close() {
    view.close();
  }

  private @Nullable RecordBatch nextRecord() {
    try {
      return records.next();
    } catch (Throwable e) {
      throw table.failures.failure("scan the timers", e);
    }
  }
}
