package io.spillway.snapshot;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.Segment;
import io.spillway.limits.Limit;
import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Serializes the entries of a {@link StateTable}. */
@SuppressWarnings("unchecked")
final class EntryEncoder<V> extends SegmentEncoder {
  private final KeyCodec keys;
  private final ValueCodec<V> values;

  /** A scan's values are not frozen, so it must not look at them. */
  private final boolean withValues;

  EntryEncoder(String stateName, KeyCodec keys, ValueCodec<V> values, boolean withValues) {
    super(stateName);
    this.keys = keys;
    this.values = values;
    this.withValues = withValues;
  }

  @Override
  protected SegmentEncoder duplicate() {
    return new EntryEncoder<>(stateName, keys.duplicate(), values.duplicate(), withValues);
  }

  @Override
  protected void writeKey(Segment segment, int slot, DataOutputSerializer out) throws IOException {
    keys.write(segment.key(slot), segment.namespace(slot), out);
  }

  @Override
  void writeValue(Segment segment, int slot, DataOutputSerializer out) throws IOException {
    if (withValues) {
      int start = out.length();
      values.write((V) segment.value(slot), out);
      Limit.checkRecordValue(out.length() - start);
    }
  }

  @Override
  boolean isEmpty(Segment segment, int slot) {
    return withValues && values.kind.isCollection() && values.isEmpty((V) segment.value(slot));
  }
}
