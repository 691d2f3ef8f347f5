package io.spillway.format;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;

/**
 * Decompresses a block. Snappy's reader allocates whatever a frame asks for, so the frames are
 * looked at first.
 */
@Internal
public final class SnappyFrames {
  /** At best, three bytes stand for 64. */
  public static final int MAX_RATIO = 22;

  /** A type, and a length in three bytes, the lowest first. */
  private static final int HEADER_BYTES = 4;

  private static final int COMPRESSED = 0;
  private static final int PLAIN = 1;
  private static final int MAX_FRAME_BYTES = 64 << 10;

  private SnappyFrames() {}

  /** {@code file} says in errors where the block is from. */
  static byte[] decompress(byte[] stored, int length, String file) throws FormatException {
    if (length < 0 || length / MAX_RATIO > stored.length || totalBytes(stored) != length) {
      throw FormatException.damaged(file, "a compressed block does not have the length it states");
    }
    byte[] records = new byte[length];
    try (InputStream snappy =
        SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(
            new ByteArrayInputStream(stored))) {
      new DataInputStream(snappy).readFully(records);
    } catch (IOException e) {
      throw FormatException.damaged(file, "a block cannot be decompressed (" + e + ")");
    }
    return records;
  }

  /** What the frames say that they hold, or a negative number if one is malformed. */
  private static long totalBytes(byte[] stored) {
    long total = 0;
    for (int at = 0; at < stored.length; ) {
      if (stored.length - at < HEADER_BYTES) {
        return -1;
      }
      int type = stored[at];
      int length =
          (stored[at + 1] & 0xff) | (stored[at + 2] & 0xff) << 8 | (stored[at + 3] & 0xff) << 16;
      int start = at + HEADER_BYTES;
      if (length > stored.length - start) {
        return -1;
      }
      at = start + length;
      if (type == COMPRESSED || type == PLAIN) {
        // A checksum comes before the data.
        int data = start + Integer.BYTES;
        int bytes = type == PLAIN ? at - data : statedLength(stored, data, at);
        if (bytes <= 0 || bytes > MAX_FRAME_BYTES) {
          return -1;
        }
        total += bytes;
      }
    }
    return total;
  }

  /** Compressed data starts with its length, in seven bits a byte. Three suffice for a frame. */
  private static int statedLength(byte[] stored, int start, int end) {
    int length = 0;
    for (int i = 0; i < 3 && start + i < end; i++) {
      length |= (stored[start + i] & 0x7f) << (7 * i);
      if (stored[start + i] >= 0) {
        return length;
      }
    }
    return -1;
  }
}
