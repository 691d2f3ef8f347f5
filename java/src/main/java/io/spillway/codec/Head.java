package io.spillway.codec;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * What stands in for a large list or map, whose parts are entries of their own. A part's key starts
 * with the head's number. A list's chunk number follows, or a map's key.
 */
@Internal
public final class Head {
  /** The first byte of a list, a chunk or a map that is one record. */
  public static final int WHOLE = 0;

  /** What {@link #write} writes. */
  public static final int BYTES = 1 + 3 * Long.BYTES;

  private static final int MARK = 1;

  /** Unique within a key group. */
  public final long id;

  /** A list's chunks are among those from this number to before the next. A map has zeros. */
  public final long firstChunk;

  public final long endChunk;

  public Head(long id, long firstChunk, long endChunk) {
    this.id = id;
    this.firstChunk = firstChunk;
    this.endChunk = endChunk;
  }

  /** Reads a collection's first byte, and its head if it has one. */
  public static @Nullable Head read(DataInputDeserializer in) throws IOException {
    return in.readByte() == WHOLE ? null : new Head(in.readLong(), in.readLong(), in.readLong());
  }

  public void write(DataOutputSerializer out) throws IOException {
    out.writeByte(MARK);
    out.writeLong(id);
    out.writeLong(firstChunk);
    out.writeLong(endChunk);
  }

  /** The first bytes of the keys of all its parts. */
  public byte[] keyPrefix() {
    return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
  }

  public byte[] chunkKey(long chunk) {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(id).putLong(chunk).array();
  }
}
