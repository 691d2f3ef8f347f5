package io.spillway.hot;

/**
 * The word that describes a slot, or zero if it is empty. From the top it has 32 bits of hash, the
 * last 12 bits of the epoch of the last change, 13 bits of size, 4 bits of frequency, and three
 * flags.
 */
final class Header {
  static final long OCCUPIED = 1;

  /** The value was in a frozen segment, so a view may hold the same object. */
  static final long SHARED = 2;

  /** Born in its segment's epoch. */
  static final long BORN = 4;

  /**
   * One step of the frequency. That is the logarithm of the recent uses, and zero for a cold entry.
   */
  static final long USED = 8;

  static final int MAX_FREQUENCY = 15;

  private static final int FREQUENCY_SHIFT = 3;
  private static final int SIZE_SHIFT = 7;
  private static final long SIZE_MASK = 0x1fff;
  private static final int MANTISSA_BITS = 8;
  private static final int EPOCH_SHIFT = 20;
  private static final int EPOCH_MASK = 0xfff;

  /** The size of 1 KiB. */
  private static final long COSTLY = 128L << SIZE_SHIFT;

  private Header() {}

  static int frequency(long header) {
    return (int) header >>> FREQUENCY_SHIFT & MAX_FREQUENCY;
  }

  /** Whether the entry takes long to bring back from the store. */
  static boolean isCostly(long header) {
    return (header & SIZE_MASK << SIZE_SHIFT) >= COSTLY;
  }

  static long bytes(long header) {
    int code = (int) (header >>> SIZE_SHIFT & SIZE_MASK);
    int exponent = Math.max(0, (code >>> MANTISSA_BITS) - 1);
    return (long) (code - (exponent << MANTISSA_BITS)) << exponent << 3;
  }

  /** A size is a floating-point count of 8 bytes: exact to 4 KiB, and within 0.4% above that. */
  static long withBytes(long header, long bytes) {
    long units = Math.min((bytes + 4) >>> 3, Integer.MAX_VALUE);
    int exponent = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(units) - MANTISSA_BITS - 1);
    long code = ((long) exponent << MANTISSA_BITS) + (units >>> exponent);
    return (header & ~(SIZE_MASK << SIZE_SHIFT)) | code << SIZE_SHIFT;
  }

  /**
   * The latest epoch up to {@code atMost} that fits the header. An entry that seems newer than it
   * is only gets into a checkpoint once more.
   */
  static int epoch(long header, int atMost) {
    return atMost - ((atMost - ((int) header >>> EPOCH_SHIFT)) & EPOCH_MASK);
  }

  static long withEpoch(long header, int epoch) {
    return (header & ~((long) EPOCH_MASK << EPOCH_SHIFT))
        | (long) (epoch & EPOCH_MASK) << EPOCH_SHIFT;
  }
}
