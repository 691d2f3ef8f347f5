package io.spillway.format;

import org.apache.flink.annotation.Internal;

/** The bytes of a block, whose checksum has matched. They may still be compressed with LZ4. */
@Internal
public final class Payload {
  public final byte[] bytes;

  /** Negative unless they are compressed. */
  public final int plainLength;

  private final String file;
  private final long offset;

  Payload(byte[] bytes, int plainLength, String file, long offset) {
    this.bytes = bytes;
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
        plainLength < 0 ? bytes : Lz4.decode(new byte[0], bytes, 0, bytes.length, plainLength);
    if (plain == null) {
      throw nonsense();
    }
    return plain;
  }
}
