package io.spillway.codec;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Reads and writes runs of records. Each is a key and then a value, each after its length in seven
 * bits a byte, the lowest first. Rust's batches have this form, and so have checkpoints and a
 * spilled map.
 */
@Internal
public final class RecordBatch {
  private static final int MORE = 0x80;

  private final byte[] bytes;
  private final int end;
  private int keyStart;
  private int keyEnd;
  private int valueStart;
  private int valueEnd;

  /** Starts before the first record. */
  public RecordBatch(byte[] bytes, int start, int length) {
    this.bytes = bytes;
    this.valueEnd = start;
    this.end = start + length;
  }

  public RecordBatch(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  /** Whether bytes from outside are a run of whole records. Nothing else here checks that. */
  public static boolean isWellFormed(byte[] bytes) {
    long at = 0;
    int fields = 0;
    for (; at < bytes.length; fields++) {
      long length = 0;
      byte next = -1;
      for (int shift = 0; next < 0; shift += 7) {
        if (at == bytes.length || shift >= Integer.SIZE) {
          return false;
        }
        next = bytes[(int) at++];
        length |= (long) (next & (MORE - 1)) << shift;
      }
      at += length;
    }
    return at == bytes.length && fields % 2 == 0;
  }

  /** Starts a key or a value. The caller writes it, and then calls {@link #endField}. */
  public static int beginField(DataOutputSerializer out) throws IOException {
    out.writeByte(0);
    return out.length();
  }

  /** Completes the field that starts at what {@link #beginField} returned. */
  public static void endField(DataOutputSerializer out, int start) throws IOException {
    int length = out.length() - start;
    for (int rest = length; rest >= MORE; rest >>>= 7) {
      out.writeByte(0);
    }
    byte[] buffer = out.getSharedBuffer();
    if (length >= MORE) {
      System.arraycopy(buffer, start, buffer, out.length() - length, length);
    }
    int at = start - 1;
    for (; length >= MORE; length >>>= 7) {
      buffer[at++] = (byte) (length | MORE);
    }
    buffer[at] = (byte) length;
  }

  /** Writes a key or a value whose bytes are at hand. */
  public static void writeField(DataOutputSerializer out, byte[] field, int start, int length)
      throws IOException {
    int rest = length;
    for (; rest >= MORE; rest >>>= 7) {
      out.writeByte(rest | MORE);
    }
    out.writeByte(rest);
    out.write(field, start, length);
  }

  /** Moves to the next record, or returns false at the end. */
  public boolean next() {
    if (valueEnd == end) {
      return false;
    }
    readField();
    keyStart = valueStart;
    keyEnd = valueEnd;
    readField();
    return true;
  }

  /** Writes the records that follow the current one, and moves past them. */
  public void drainTo(DataOutputSerializer out) throws IOException {
    out.write(bytes, valueEnd, end - valueEnd);
    valueEnd = end;
  }

  /** Writes the current record. */
  public void writeTo(DataOutputSerializer out) throws IOException {
    writeField(out, bytes, keyStart, keyLength());
    writeField(out, bytes, valueStart, valueLength());
  }

  /** Where the current key starts in the batch's bytes. */
  public int keyStart() {
    return keyStart;
  }

  public int valueStart() {
    return valueStart;
  }

  public int keyLength() {
    return keyEnd - keyStart;
  }

  public int valueLength() {
    return valueEnd - valueStart;
  }

  /** A new array: {@code prefix}, then the key without its first {@code skipped} bytes. */
  public byte[] keyAfter(byte[] prefix, int skipped) {
    byte[] joined = Arrays.copyOf(prefix, prefix.length + keyLength() - skipped);
    System.arraycopy(bytes, keyStart + skipped, joined, prefix.length, keyLength() - skipped);
    return joined;
  }

  public byte[] copyKey() {
    return Arrays.copyOfRange(bytes, keyStart, keyEnd);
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

  /** Makes the field after the value the value. */
  private void readField() {
    int at = valueEnd;
    int length = 0;
    int shift = 0;
    byte next;
    do {
      next = bytes[at++];
      length |= (next & (MORE - 1)) << shift;
      shift += 7;
    } while (next < 0);
    // The records inside a restored map have not been checked.
    Objects.checkFromIndexSize(at, length, end);
    valueStart = at;
    valueEnd = at + length;
  }
}
