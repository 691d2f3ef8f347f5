package io.spillway.format;

import java.util.Arrays;
import org.apache.flink.annotation.Internal;

/**
 * The bytes of a block, whose checksum has matched. They may still be compressed with LZ4, and hold
 * until their reader goes on.
 */
@Internal
public final class Payload {
  /** They are the first so many of this array. */
  public final byte[] bytes;

  public final int length;

  /** Negative unless they are compressed. */
  public final int plainLength;

  private final String file;
  private final long offset;

  Payload(byte[] bytes, int length, int plainLength, String file, long offset) {
    this.bytes = bytes;
    this.length = length;
    this.plainLength = plainLength;
    this.file = file;
    this.offset = offset;
  }

  public FormatException nonsense() {
    String block = plainLength < 0 ? "block" : "compressed block";
    return FormatException.damaged(file, "the " + block + " at byte " + offset + " makes no sense");
  }

  byte[] decompress() throws FormatException {
    byte[] plain =
        plainLength < 0
            ? Arrays.copyOf(bytes, length)
            : Lz4.decode(new byte[0], bytes, 0, length, plainLength);
    if (plain == null) {
      throw nonsense();
    }
    return plain;
  }
}
