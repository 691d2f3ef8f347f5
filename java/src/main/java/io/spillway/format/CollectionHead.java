package io.spillway.format;

import io.spillway.codec.ValueCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot has for a list or a map whose parts are records of their own. A part's key starts
 * with the head's number. A list's chunk number follows, or a map's key.
 */
@Internal
public final class CollectionHead {
  public static final int BYTES = 1 + 3 * Long.BYTES;

  /** Unique within a key group. */
  public final long id;

  /** A list's chunks are among those from this number to before the next. A map has zeros. */
  public final long firstChunk;

  public final long endChunk;

  private CollectionHead(long id, long firstChunk, long endChunk) {
    this.id = id;
    this.firstChunk = firstChunk;
    this.endChunk = endChunk;
  }

  /** Reads a collection's first byte, and its head if it has one. */
  public static @Nullable CollectionHead read(DataInputDeserializer in) throws IOException {
    return in.readByte() == ValueCodec.INLINE
        ? null
        : new CollectionHead(in.readLong(), in.readLong(), in.readLong());
  }

  /** The first bytes of the keys of all parts of the collection with this number. */
  public static byte[] keyPrefix(long id) {
    return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
  }

  public byte[] chunkKey(long chunk) {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(id).putLong(chunk).array();
  }
}
