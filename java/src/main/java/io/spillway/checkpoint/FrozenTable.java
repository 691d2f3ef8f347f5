package io.spillway.checkpoint;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueKind;
import io.spillway.format.CollectionHead;
import io.spillway.format.StoredState;
import io.spillway.format.Table;
import io.spillway.limits.Failures;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import java.io.IOException;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One table of a snapshot. Must be made on the task thread, since it duplicates serializers. */
final class FrozenTable {
  final Table description;

  /** Its number in the store. */
  final int number;

  /** Null for timers. */
  final @Nullable ValueCodec<Object> codec;

  private final ValueCodec.@Nullable ElementChange filter;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private final DataOutputSerializer out = new DataOutputSerializer(16);

  /**
   * {@code filter} leaves out what Flink does not want in a snapshot: state whose TTL has passed.
   */
  FrozenTable(
      Table description,
      int number,
      @Nullable ValueCodec<Object> codec,
      ValueCodec.@Nullable ElementChange filter) {
    this.description = description;
    this.number = number;
    this.codec = codec;
    this.filter = filter;
  }

  boolean holds(ValueKind kind) {
    return codec != null && codec.kind == kind;
  }

  /** For a table of entries or timers. */
  StoredState.Kind stateKind() {
    if (codec == null) {
      return StoredState.Kind.TIMERS;
    } else if (holds(ValueKind.LIST)) {
      return StoredState.Kind.LIST;
    }
    return holds(ValueKind.MAP) ? StoredState.Kind.MAP : StoredState.Kind.VALUE;
  }

  RecordCursor cursor(FrozenView view, int group) {
    return new RecordCursor(() -> next(view, group));
  }

  /** As {@link FrozenView#next}, without what is filtered out. */
  @Nullable RecordBatch next(FrozenView view, int group) throws IOException {
    RecordBatch batch = view.next(number, group);

    if (batch == null || codec == null || filter == null) {
      return batch;
    }
    try {
      return select(batch, codec, filter);
    } catch (IOException | RuntimeException e) {
      throw Failures.explain(description.name, "filter a value", e);
    }
  }

  /** The same as {@link FrozenView#nextTagged}. Any thread may call this. */
  byte @Nullable [] nextTagged(FrozenView view, int group) throws IOException {
    if (filter == null) {
      return view.nextTagged(number, group);
    }
    // The view's batch and this table's buffers hold only until the next call.
    synchronized (view) {
      return next(view, group) == null ? null : view.tag(number, group, out);
    }
  }

  private RecordBatch select(
      RecordBatch batch, ValueCodec<Object> codec, ValueCodec.ElementChange filter)
      throws IOException {
    out.clear();
    while (batch.next()) {
      if (codec.kind.isCollection() && CollectionHead.read(batch.value(in)) != null) {
        batch.writeTo(out);
        continue;
      }
      Object kept = codec.changeElements(codec.read(batch.value(in)), filter);
      if (kept != null) {
        RecordBatch.writeField(out, batch.copyKey(), 0, batch.keyLength());
        int start = RecordBatch.beginField(out);
        codec.write(kept, out);
        RecordBatch.endField(out, start);
      }
    }
    return new RecordBatch(out.getSharedBuffer(), 0, out.length());
  }
}
