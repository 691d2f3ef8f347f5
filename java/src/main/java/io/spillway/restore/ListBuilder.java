package io.spillway.restore;

import io.spillway.storage.RecordWriter;
import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Stores one list from its elements' bytes, a few kilobytes at a time. */
final class ListBuilder {
  private static final int RUN_BYTES = 4 << 10;

  private final RecordWriter records;
  private final int state;
  private final int group;
  private final byte[] key;
  private final DataOutputSerializer run = new DataOutputSerializer(64);
  private boolean hasElements;

  ListBuilder(RecordWriter records, int state, int group, byte[] key) {
    this.records = records;
    this.state = state;
    this.group = group;
    this.key = key;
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

  void finish() {
    if (hasElements) {
      records.append(state, group, key, run);
    }
    hasElements = false;
    run.clear();
  }
}
