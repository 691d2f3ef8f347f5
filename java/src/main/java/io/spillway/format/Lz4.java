package io.spillway.format;

import org.jspecify.annotations.Nullable;

/**
 * Decodes LZ4's block format with a dictionary, which Flink's own decoder cannot. A block is a run
 * of sequences, each of which has some literal bytes and then, unless it is the last, repeats
 * earlier ones.
 */
final class Lz4 {
  /** At best, each byte stands for this many. */
  static final int MAX_RATIO = 255;

  private static final int MIN_MATCH = 4;

  /** A length of this value in half of a token goes on in the bytes that follow. */
  private static final int MORE = 15;

  private final byte[] in;
  private final int end;
  private int at;

  private Lz4(byte[] in, int start, int end) {
    this.in = in;
    this.at = start;
    this.end = end;
  }

  /** Null unless the bytes, which may be anything, stand for just so many. */
  static byte @Nullable [] decode(byte[] dictionary, byte[] in, int start, int end, int length) {
    if (length < 0 || length / MAX_RATIO > end - start) {
      return null;
    }
    byte[] out = new byte[length];
    return new Lz4(in, start, end).fill(dictionary, out) ? out : null;
  }

  private boolean fill(byte[] dictionary, byte[] out) {
    for (int filled = 0; at < end; ) {
      int token = in[at++] & 0xff;
      long literals = length(token >>> 4);
      if (literals > Math.min(end - at, out.length - filled)) {
        return false;
      }
      System.arraycopy(in, at, out, filled, (int) literals);
      at += (int) literals;
      filled += (int) literals;
      if (end - at < Short.BYTES) {
        return at == end && filled == out.length;
      }
      int source = filled - ((in[at++] & 0xff) | (in[at++] & 0xff) << 8);
      long repeated = MIN_MATCH + length(token & MORE);
      if (source == filled || source < -dictionary.length || repeated > out.length - filled) {
        return false;
      }
      // Byte by byte, since a match may run into itself.
      for (; repeated > 0; repeated--, source++) {
        out[filled++] = source < 0 ? dictionary[dictionary.length + source] : out[source];
      }
    }
    return false;
  }

  private long length(int start) {
    long length = start;
    for (int next = start == MORE ? 0xff : 0; next == 0xff && at < end; length += next) {
      next = in[at++] & 0xff;
    }
    return length;
  }
}
