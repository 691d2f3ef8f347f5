package io.spillway.tier;

import io.spillway.codec.RecordBatch;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Walks one state's records in one key group of a {@link FrozenView}. */
@Internal
public final class RecordCursor {
  private final FrozenView view;
  private final int state;
  private final int group;
  private @Nullable RecordBatch batch = new RecordBatch(new byte[0]);

  public RecordCursor(FrozenView view, int state, int group) {
    this.view = view;
    this.state = state;
    this.group = group;
  }

  /** A batch that stands on the next record, or null at the end. */
  public @Nullable RecordBatch next() throws IOException {
    while (batch != null && !batch.next()) {
      batch = view.next(state, group);
    }
    return batch;
  }
}
