package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Makes byte arrays that do not compress. Their lengths are multiples of eight. */
public final class Payloads {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Payloads() {}

  /** Returns the same bytes for the same arguments. */
  public static byte[] make(long seed, int length) {
    byte[] bytes = new byte[length];
    long first = seed * length;
    for (int at = 0; at < length; at += Long.BYTES) {
      LONGS.set(bytes, at, Words.scramble(first + at));
    }
    return bytes;
  }

  /** Returns a copy that differs at its start, in a way that depends on every earlier change. */
  public static byte[] changed(byte[] bytes) {
    byte[] copy = bytes.clone();
    LONGS.set(copy, 0, Words.scramble((long) LONGS.get(bytes, 0)));
    return copy;
  }

  /** Returns the digest of what {@link #make} gives, without making that. */
  public static long digestOfMade(long seed, int length) {
    return Words.scramble(seed * length) + Words.scramble(seed * length + length - Long.BYTES);
  }

  /** Reads both ends, so that a stale, foreign or cut value shows. */
  public static long digest(byte[] bytes) {
    return (long) LONGS.get(bytes, 0) + (long) LONGS.get(bytes, bytes.length - Long.BYTES);
  }
}
