package io.spillway.format;

import java.io.IOException;
import org.apache.flink.annotation.Internal;

/**
 * Receives a subtask's live state, in the order of its key groups. A list or a map comes in pieces,
 * since it may be larger than the heap. One without elements is left out. The visitor may keep the
 * arrays.
 */
@Internal
public interface EntryVisitor {
  /**
   * Starts an entry.
   *
   * @param state its position in the snapshot's header
   * @param key the key and the namespace, or the timer
   */
  void begin(int keyGroup, int state, byte[] key) throws IOException;

  /**
   * Adds the entry's value, one element of its map, or several of its list with commas between
   * them. {@code mapKey} is empty unless the entry is a map.
   */
  void piece(byte[] mapKey, byte[] value) throws IOException;

  void end() throws IOException;
}
