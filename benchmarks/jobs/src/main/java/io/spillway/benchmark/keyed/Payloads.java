package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Makes byte arrays that do not compress. Their lengths are multiples of eight. */
final class Payloads {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Payloads() {}

  static byte[] make(long seed, int length) {
    byte[] bytes = new byte[length];
    long first = seed * length;
    for (int at = 0; at < length; at += Long.BYTES) {
      LONGS.set(bytes, at, Words.scramble(first + at));
    }
    return bytes;
  }

  /** Returns a copy that differs at its start, in a way that depends on every earlier change. */
  static byte[] changed(byte[] bytes) {
    byte[] copy = bytes.clone();
    LONGS.set(copy, 0, Words.scramble((long) LONGS.get(bytes, 0)));
    return copy;
  }

  /** Reads both ends, so that a stale, foreign or cut value shows. */
  static long digest(byte[] bytes) {
    return (long) LONGS.get(bytes, 0) + (long) LONGS.get(bytes, bytes.length - Long.BYTES);
  }
}
