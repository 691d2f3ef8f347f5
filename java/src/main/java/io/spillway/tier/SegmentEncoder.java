package io.spillway.tier;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.Segment;
import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Serializes frozen segments of one state into batches of records. For one thread. */
final class SegmentEncoder<K, N, V> {
  private static final int BATCH_BYTES = 60 << 10;

  private final KeyCodec<K, N> keys;
  private final ValueCodec<V> values;
  private final boolean withValues;

  private SegmentEncoder(KeyCodec<K, N> keys, ValueCodec<V> values, boolean withValues) {
    this.keys = keys;
    this.values = values;
    this.withValues = withValues;
  }

  /** An encoder with the table's own serializers. */
  static <K, N, V> SegmentEncoder<K, N, V> forTaskThread(
      StateTable<K, N, V> table, boolean withValues) {
    return new SegmentEncoder<>(table.keys, table.values, withValues);
  }

  SegmentEncoder<K, N, V> duplicate() {
    return new SegmentEncoder<>(keys.duplicate(), values.duplicate(), withValues);
  }

  /** Fills {@code batch} with the entries from {@code firstSlot} on, and returns the next slot. */
  @SuppressWarnings("unchecked")
  int encode(Segment segment, int firstSlot, DataOutputSerializer batch) throws IOException {
    batch.clear();
    int slot = firstSlot;
    for (; slot < segment.slots() && batch.length() < BATCH_BYTES; slot++) {
      // A scan's values are not frozen, so it must not look at them.
      if (segment.isOccupied(slot) && !(withValues && values.isEmpty((V) segment.value(slot)))) {
        int keyStart = RecordBatch.begin(batch);
        keys.write((K) segment.key(slot), (N) segment.namespace(slot), batch);
        int valueStart = batch.length();
        if (withValues) {
          values.write((V) segment.value(slot), batch);
        }
        RecordBatch.finish(batch, keyStart, valueStart);
      }
    }
    return slot;
  }
}
