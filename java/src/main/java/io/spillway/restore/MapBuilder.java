package io.spillway.restore;

import io.spillway.storage.RecordWriter;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Stores one state's maps from their elements' bytes. A map's are most often adjacent, but need not
 * be.
 */
final class MapBuilder {
  private static final int BATCH_BYTES = 16 << 10;

  private final RecordWriter records;
  private final int state;

  /** The elements of the current map that have not been stored. */
  private final DataOutputSerializer elements = new DataOutputSerializer(256);

  private byte[] key = {};
  private int group;

  MapBuilder(RecordWriter records, int state) {
    this.records = records;
    this.state = state;
  }

  /** {@code element} is a batch of one record. */
  void add(int mapGroup, byte[] mapKey, DataOutputSerializer element) throws IOException {
    if (mapGroup != group || !Arrays.equals(mapKey, key) || elements.length() > BATCH_BYTES) {
      flush();
      group = mapGroup;
      key = mapKey;
    }
    elements.write(element.getSharedBuffer(), 0, element.length());
  }

  void flush() {
    if (elements.length() > 0) {
      records.putInMap(state, group, key, elements);
    }
    elements.clear();
  }
}
