package io.spillway.tool;

import io.spillway.format.StoredState;

/** What entries would take on Spillway, in the store or as objects, judged by their bytes alone. */
final class Footprint {
  /** A record's header, padding and checksum, and its share of the index. */
  private static final int RECORD_BYTES = 14 + 13;

  /** A longer map is restored with a record for each element, under the map's number. */
  private static final int MAX_INLINE_MAP_BYTES = 16 << 10;

  /** The headers of an entry's or an element's objects, and its slot or node. */
  private static final int OBJECT_BYTES = 80;

  long storeBytes;
  long heapBytes;

  /** An entry has {@code bytes} in all. Its pieces are a map's elements or a list's runs. */
  void add(StoredState.Kind kind, long bytes, long pieces) {
    storeBytes += RECORD_BYTES + bytes;
    heapBytes += OBJECT_BYTES + bytes + bytes / 4;
    if (kind == StoredState.Kind.MAP) {
      storeBytes += pieces * (bytes > MAX_INLINE_MAP_BYTES ? RECORD_BYTES + Long.BYTES : 2);
      heapBytes += pieces * OBJECT_BYTES;
    }
  }

  void add(Footprint other) {
    storeBytes += other.storeBytes;
    heapBytes += other.heapBytes;
  }
}
