package io.spillway.snapshot;

import io.spillway.bridge.Selection;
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
   * Fills {@code batch} with the selected entries from {@code firstSlot} on, and returns the next
   * slot. Among changes, an emptied list has no bytes. {@code withEpochs} puts each entry's epoch
   * before its value.
   */
  final int encode(
      Segment segment,
      int firstSlot,
      int group,
      Selection selection,
      boolean withEpochs,
      DataOutputSerializer batch,
      Density.Sample sample)
      throws IOException {
    batch.clear();
    int since = selection.sinceIn(group);
    int slot = firstSlot;
    for (; slot < segment.slots() && batch.length() < BATCH_BYTES; slot++) {
      if (!segment.isOccupied(slot) || Stamps.epochOf(segment.stamp(slot)) < since) {
        continue;
      }
      boolean empty = isEmpty(segment, slot);
      if ((!empty || selection.since > 0)
          && writeIfSelected(segment, slot, group, selection, empty, withEpochs, batch)) {
        sample.heapBytes += segment.bytes(slot) + Density.SLOT_BYTES;
      }
    }
    sample.serializedBytes += batch.length();
    return slot;
  }

  private boolean writeIfSelected(
      Segment segment,
      int slot,
      int group,
      Selection selection,
      boolean empty,
      boolean withEpoch,
      DataOutputSerializer batch)
      throws IOException {
    try {
      int start = RecordBatch.beginField(batch);
      writeKey(segment, slot, batch);
      if (Stamps.epochOf(segment.stamp(slot)) < selection.since
          && !selection.rewrites(group, batch.getSharedBuffer(), start, batch.length())) {
        batch.setPosition(start - 1);
        return false;
      }
      RecordBatch.endField(batch, start);
      start = RecordBatch.beginField(batch);
      if (withEpoch) {
        batch.writeInt(Stamps.epochOf(segment.stamp(slot)));
      }
      if (!empty) {
        writeValue(segment, slot, batch);
      }
      RecordBatch.endField(batch, start);
      return true;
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
