package io.spillway.format;

import io.spillway.codec.RecordBatch;
import java.util.Arrays;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A value in a block of tagged writes. Its first byte is zero before a plain value. Any other is
 * the number of a dictionary, and the plain length and an LZ4 block follow.
 */
@Internal
public final class TaggedValue {
  static final int PLAIN = 0;

  private static final int MAX_LENGTH_BYTES = 3;

  private TaggedValue() {}

  /** Whether the current record's value stands for no bytes. */
  public static boolean isEmpty(RecordBatch record) {
    return record.valueLength() == 1;
  }

  /** The length that a compressed value claims, or a negative number. */
  static int plainLength(byte[] bytes, int start, int end) {
    int length = 0;
    for (int i = 0; i < MAX_LENGTH_BYTES && start + 1 + i < end; i++) {
      length |= (bytes[start + 1 + i] & 0x7f) << (7 * i);
      if (bytes[start + 1 + i] >= 0) {
        return length;
      }
    }
    return -1;
  }

  /** The plain value, or null if the bytes make no sense. */
  static byte @Nullable [] decode(
      byte[] bytes, int start, int end, Map<Integer, byte[]> dictionaries) {
    if (start == end) {
      return null;
    } else if (bytes[start] == PLAIN) {
      return Arrays.copyOfRange(bytes, start + 1, end);
    }
    byte[] dictionary = dictionaries.get(bytes[start] & 0xff);
    int length = plainLength(bytes, start, end);
    if (dictionary == null || length < 0) {
      return null;
    }
    int block = start + 2;
    while (bytes[block - 1] < 0) {
      block++;
    }
    return Lz4.decode(dictionary, bytes, block, end, length);
  }
}
