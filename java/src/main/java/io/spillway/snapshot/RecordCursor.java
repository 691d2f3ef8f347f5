package io.spillway.snapshot;

import io.spillway.codec.RecordBatch;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Walks one state's records in one key group of a {@link FrozenView}. */
@Internal
public final class RecordCursor {
  private final SupplierWithException<@Nullable RecordBatch, IOException> batches;
  private @Nullable RecordBatch batch = new RecordBatch(new byte[0]);

  public RecordCursor(FrozenView view, int state, int group) {
    this(() -> view.next(state, group));
  }

  /** Walks the batches that a supplier gives before its first null. */
  public RecordCursor(SupplierWithException<@Nullable RecordBatch, IOException> batches) {
    this.batches = batches;
  }

  /** A batch that stands on the next record, or null at the end. */
  public @Nullable RecordBatch next() throws IOException {
    while (batch != null && !batch.next()) {
      batch = batches.get();
    }
    return batch;
  }
}
