package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Single values or timers. Their records are canonical as they are. */
final class PlainSource extends CanonicalSource {
  private final FrozenView view;
  private final FrozenTable table;
  private @Nullable RecordCursor records;
  private byte[] prefix = NO_BYTES;

  PlainSource(FrozenView view, FrozenTable table) {
    this.view = view;
    this.table = table;
  }

  @Override
  void open(int group, byte[] groupPrefix) {
    records = table.cursor(view, group);
    prefix = groupPrefix;
  }

  @Override
  boolean next() throws IOException {
    RecordBatch record = requireNonNull(records).next();
    if (record != null) {
      key = record.keyAfter(prefix, 0);
      value = record.copyValue();
    }
    return record != null;
  }
}
