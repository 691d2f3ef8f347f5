package io.spillway.jobs.harness;

import java.nio.charset.StandardCharsets;

/** Spells numbers as words, so that a job can name millions of keys without holding any. */
public final class Words {
  /** The letters that it takes to give every number a word of its own. */
  public static final int MIN_LETTERS = 16;

  private Words() {}

  /** Returns a new string on every call, with no cached hash code, as deserializing would. */
  public static String spell(long number, int letters) {
    byte[] word = new byte[letters];
    long block = number;
    for (int start = 0; start < letters; start += MIN_LETTERS) {
      block = scramble(block);
      long bits = block;
      for (int i = start, end = Math.min(start + MIN_LETTERS, letters); i < end; i++) {
        word[i] = (byte) ('a' + (bits & 15));
        bits >>>= 4;
      }
    }
    return new String(word, StandardCharsets.ISO_8859_1);
  }

  /** SplitMix64's output for a given step: a one-to-one map whose results look random. */
  public static long scramble(long number) {
    long bits = (number + 1) * 0x9E3779B97F4A7C15L;
    bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
    return bits ^ (bits >>> 31);
  }
}
