package io.spillway.checkpoint;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputDeserializer;

/** One state or timer queue of a snapshot, as the keys and values of Flink's canonical format. */
abstract class CanonicalSource {
  static final byte[] NO_BYTES = {};

  /** Fresh arrays for each record, because Flink's writer keeps them and changes the key. */
  byte[] key = NO_BYTES;

  byte[] value = NO_BYTES;

  /**
   * Turns to a key group.
   *
   * @param group its position in the backend's range
   * @param prefix the bytes with which its keys start
   */
  abstract void open(int group, byte[] prefix) throws IOException;

  /** Sets the key and the value, or returns false at the end of the key group. */
  abstract boolean next() throws IOException;

  static byte[] rest(DataInputDeserializer in) throws IOException {
    byte[] bytes = new byte[in.available()];
    in.readFully(bytes);
    return bytes;
  }
}
