package io.spillway.tool;

import java.io.IOException;

/**
 * Receives a subtask's live state, in the order of its key groups. A list or a map comes in pieces,
 * since it may be larger than the heap. One without elements is left out.
 */
interface EntryVisitor {
  /**
   * Starts an entry.
   *
   * @param state its position in the manifest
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
