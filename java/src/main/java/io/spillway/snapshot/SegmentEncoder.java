package io.spillway.snapshot;

import io.spillway.codec.RecordBatch;
import io.spillway.hot.Segment;
import io.spillway.hot.Stamps;
import io.spillway.limits.Limit;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Serializes frozen segments of one state into batches of records. For one thread. */
@Internal
public abstract class SegmentEncoder {
  private static final int BATCH_BYTES = 60 << 10;

  protected final String stateName;

  protected SegmentEncoder(String stateName) {
    this.stateName = stateName;
  }

  /** An encoder for another thread. */
  protected abstract SegmentEncoder duplicate();

  protected abstract void writeKey(Segment segment, int slot, DataOutputSerializer out)
      throws IOException;

  void writeValue(Segment segment, int slot, DataOutputSerializer out) throws IOException {}

  /** True for a list that the job has emptied in place. */
  boolean isEmpty(Segment segment, int slot) {
    return false;
  }

  /**
   * Fills {@code batch} with the entries from {@code firstSlot} on that have changed in the epoch
   * {@code since} or later, and returns the next slot. Among changes, an emptied list has no bytes.
   */
  final int encode(
      Segment segment, int firstSlot, int since, DataOutputSerializer batch, Density.Sample sample)
      throws IOException {
    batch.clear();
    int slot = firstSlot;
    for (; slot < segment.slots() && batch.length() < BATCH_BYTES; slot++) {
      if (!segment.isOccupied(slot) || Stamps.epochOf(segment.stamp(slot)) < since) {
        continue;
      }
      boolean empty = isEmpty(segment, slot);
      if (!empty || since > 0) {
        writeRecord(segment, slot, empty, batch);
        sample.heapBytes += segment.bytes(slot);
      }
    }
    sample.serializedBytes += batch.length();
    return slot;
  }

  private void writeRecord(Segment segment, int slot, boolean empty, DataOutputSerializer batch)
      throws IOException {
    try {
      int start = RecordBatch.beginField(batch);
      writeKey(segment, slot, batch);
      RecordBatch.endField(batch, start);
      start = RecordBatch.beginField(batch);
      if (!empty) {
        writeValue(segment, slot, batch);
      }
      RecordBatch.endField(batch, start);
    } catch (Limit.Exceeded e) {
      throw e.in(stateName);
    } catch (IOException | RuntimeException e) {
      // Flink's own tests expect a snapshot to fail with the serializer's exception as it is.
      e.addSuppressed(
          new IOException("Spillway was writing an entry of state '" + stateName + "'."));
      throw e;
    }
  }
}
