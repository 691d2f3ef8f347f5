package io.spillway.collection;

import io.spillway.bridge.Reply;
import io.spillway.codec.RecordBatch;
import java.nio.ByteBuffer;
import org.apache.flink.core.memory.DataInputDeserializer;

/** Some chunks of a stored list, as bytes. It starts before the first. */
final class ListPage {
  private static final int HEADER_BYTES = 3 * Long.BYTES;

  /** The list's, or {@link NativeCollections#NO_NUMBER} if it is one record. */
  final long number;

  /** The chunk from which the next page goes on. */
  final long next;

  /** The chunk after the list's last. */
  final long end;

  final boolean isCleared;

  private final byte[] bytes;
  private final RecordBatch chunks;

  ListPage(Reply found) {
    number = found.number(0);
    next = found.number(1);
    end = found.number(2);
    isCleared = found.isCleared();
    bytes = found.bytes;
    chunks = new RecordBatch(bytes, HEADER_BYTES, bytes.length - HEADER_BYTES);
  }

  boolean nextChunk() {
    return chunks.next();
  }

  /** The number of the current chunk. */
  long chunk() {
    return ByteBuffer.wrap(bytes).getLong(chunks.keyStart());
  }

  int length() {
    return chunks.valueLength();
  }

  DataInputDeserializer elements(DataInputDeserializer in) {
    return chunks.value(in);
  }

  byte[] copyElements() {
    return chunks.copyValue();
  }
}
