package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.state.KnownState;
import io.spillway.tier.FrozenView;
import io.spillway.tier.RecordCursor;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.jspecify.annotations.Nullable;

/** A key/value state's records. They are canonical as they are, except that a map is one record. */
final class StateSource<V> extends CanonicalSource {
  private final int state;
  private final boolean isMap;
  private final @Nullable Filter<V> filter;
  private final Supplier<FrozenView> view;
  private @Nullable RecordCursor records;
  private byte[] prefix = NO_BYTES;
  private byte[] mapPrefix = NO_BYTES;
  private RecordBatch mapEntries = new RecordBatch(NO_BYTES);

  /** Must be made on the task thread, since it duplicates serializers. */
  StateSource(KnownState<?, ?, V> known, Supplier<FrozenView> view) {
    this.state = known.id;
    this.isMap = known.metaInfo.getStateType() == StateDescriptor.Type.MAP;
    this.view = view;
    this.filter =
        known
            .metaInfo
            .getStateSnapshotTransformFactory()
            .createForDeserializedState()
            .map(transformer -> new Filter<>(known.newValueCodec(), transformer))
            .orElse(null);
  }

  @Override
  void open(int keyGroup, int group, byte[] groupPrefix) {
    records = new RecordCursor(view.get(), state, group);
    prefix = groupPrefix;
  }

  @Override
  boolean next() throws IOException {
    while (!mapEntries.next()) {
      RecordBatch record = requireNonNull(records).next();
      if (record == null) {
        return false;
      }
      byte[] bytes = filter == null ? record.copyValue() : filter.apply(record);
      if (bytes != null && isMap) {
        mapPrefix = record.keyAfter(prefix);
        mapEntries = new RecordBatch(bytes);
      } else if (bytes != null) {
        key = record.keyAfter(prefix);
        value = bytes;
        return true;
      }
    }
    key = mapEntries.keyAfter(mapPrefix);
    value = mapEntries.copyValue();
    return true;
  }

  /** Leaves out what Flink does not want in a snapshot: state whose TTL has passed. */
  private static final class Filter<V> {
    private final ValueCodec<V> codec;
    private final StateSnapshotTransformer<V> transformer;
    private final DataInputDeserializer in = new DataInputDeserializer();
    private final DataOutputSerializer out = new DataOutputSerializer(256);

    Filter(ValueCodec<V> codec, StateSnapshotTransformer<V> transformer) {
      this.codec = codec;
      this.transformer = transformer;
    }

    byte @Nullable [] apply(RecordBatch record) throws IOException {
      V kept = transformer.filterOrTransform(codec.read(record.value(in)));
      if (kept == null || codec.isEmpty(kept)) {
        return null;
      }
      out.clear();
      codec.write(kept, out);
      return out.getCopyOfBuffer();
    }
  }
}
