package io.spillway.codec;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Reads and writes runs of records. Each is a key's length and a value's length as big-endian ints,
 * then the key, then the value. Rust's batches have this form, and so has a spilled map.
 */
@Internal
public final class RecordBatch {
  private static final int HEADER_BYTES = 8;

  private final byte[] bytes;
  private final ByteBuffer numbers;
  private final int end;
  private int keyStart;
  private int valueStart;
  private int valueEnd;

  /** Starts before the first record. */
  public RecordBatch(byte[] bytes, int start, int length) {
    this.bytes = bytes;
    this.numbers = ByteBuffer.wrap(bytes);
    this.valueEnd = start;
    this.end = start + length;
  }

  public RecordBatch(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  /** Starts a record. The caller writes its key and its value, and then calls {@link #finish}. */
  public static int begin(DataOutputSerializer out) throws IOException {
    out.writeLong(0);
    return out.length();
  }

  /** Completes the record whose key starts at what {@link #begin} returned. */
  public static void finish(DataOutputSerializer out, int keyStart, int valueStart)
      throws IOException {
    out.writeIntUnsafe(valueStart - keyStart, keyStart - HEADER_BYTES);
    out.writeIntUnsafe(out.length() - valueStart, keyStart - Integer.BYTES);
  }

  /** Moves to the next record, or returns false at the end. */
  public boolean next() {
    if (valueEnd == end) {
      return false;
    }
    keyStart = valueEnd + HEADER_BYTES;
    valueStart = keyStart + numbers.getInt(valueEnd);
    valueEnd = valueStart + numbers.getInt(valueEnd + Integer.BYTES);
    return true;
  }

  public int keyLength() {
    return valueStart - keyStart;
  }

  public int valueLength() {
    return valueEnd - valueStart;
  }

  /** A new array: {@code prefix}, then the key. */
  public byte[] keyAfter(byte[] prefix) {
    byte[] joined = Arrays.copyOf(prefix, prefix.length + keyLength());
    System.arraycopy(bytes, keyStart, joined, prefix.length, keyLength());
    return joined;
  }

  public byte[] copyKey() {
    return Arrays.copyOfRange(bytes, keyStart, valueStart);
  }

  public byte[] copyValue() {
    return Arrays.copyOfRange(bytes, valueStart, valueEnd);
  }

  /** Points {@code in} at the key, and returns it. */
  public DataInputDeserializer key(DataInputDeserializer in) {
    in.setBuffer(bytes, keyStart, keyLength());
    return in;
  }

  /** Points {@code in} at the value, and returns it. */
  public DataInputDeserializer value(DataInputDeserializer in) {
    in.setBuffer(bytes, valueStart, valueLength());
    return in;
  }
}
