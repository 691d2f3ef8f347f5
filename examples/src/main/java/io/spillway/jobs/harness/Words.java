package io.spillway.jobs.harness;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Spells numbers as words, so that a job can name millions of keys without holding any. */
public final class Words {
  /** The letters that it takes to give every number a word of its own. */
  public static final int MIN_LETTERS = 16;

  private static final long EIGHT_AS = 0x6161616161616161L;
  private static final long LOW_NIBBLES = 0x0F0F0F0F0F0F0F0FL;
  private static final VarHandle EIGHT_BYTES =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Words() {}

  /** Returns a new string on every call, with no cached hash code, as deserializing would. */
  public static String spell(long number, int letters) {
    byte[] word = new byte[(letters + MIN_LETTERS - 1) / MIN_LETTERS * MIN_LETTERS];
    long bits = number;
    for (int start = 0; start < word.length; start += MIN_LETTERS) {
      // Every four bits become a letter from a to p.
      bits = scramble(bits);
      EIGHT_BYTES.set(word, start, EIGHT_AS + (bits & LOW_NIBBLES));
      EIGHT_BYTES.set(word, start + Long.BYTES, EIGHT_AS + ((bits >>> 4) & LOW_NIBBLES));
    }
    return new String(word, 0, letters, StandardCharsets.ISO_8859_1);
  }

  /** SplitMix64's output for a given step: a one-to-one map whose results look random. */
  public static long scramble(long number) {
    long bits = (number + 1) * 0x9E3779B97F4A7C15L;
    bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
    return bits ^ (bits >>> 31);
  }
}
