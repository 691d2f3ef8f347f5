package io.spillway.key;

import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** The normal form of a key whose {@code equals} and bytes need not agree. It never changes. */
final class SerializedKey {
  final byte[] bytes;

  /**
   * The key as it comes back from its bytes, if its {@code equals} counts. The job never has it.
   */
  final @Nullable Object copy;

  private final int hash;

  SerializedKey(byte[] bytes, @Nullable Object copy) {
    this.bytes = bytes;
    this.copy = copy;
    this.hash = copy != null ? copy.hashCode() : hashOf(bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof SerializedKey)) {
      return false;
    }
    SerializedKey that = (SerializedKey) other;
    return hash == that.hash
        && (Arrays.equals(bytes, that.bytes)
            || (copy != null && that.copy != null && copy.equals(that.copy)));
  }

  @Override
  public int hashCode() {
    return hash;
  }

  /** {@link Arrays#hashCode} collides for most small numbers. */
  private static int hashOf(byte[] bytes) {
    CRC32C hash = new CRC32C();
    hash.update(bytes);
    return (int) hash.getValue();
  }
}
