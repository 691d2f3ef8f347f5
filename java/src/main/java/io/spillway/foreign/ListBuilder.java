package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Passes one list on from its elements' bytes, a few kilobytes at a time. */
final class ListBuilder {
  private static final int RUN_BYTES = 4 << 10;

  private final EntryVisitor visitor;
  private final DataOutputSerializer run = new DataOutputSerializer(64);
  private boolean hasElements;

  ListBuilder(EntryVisitor visitor) {
    this.visitor = visitor;
  }

  /** The place to which to add the bytes of one more element. */
  DataOutputSerializer nextElement() throws IOException {
    if (run.length() >= RUN_BYTES) {
      finish();
    }
    if (hasElements) {
      run.writeByte(',');
    }
    hasElements = true;
    return run;
  }

  void finish() throws IOException {
    if (hasElements) {
      visitor.piece(FlatRecords.NO_BYTES, run.getCopyOfBuffer());
    }
    hasElements = false;
    run.clear();
  }
}
