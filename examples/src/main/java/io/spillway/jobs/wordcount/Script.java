package io.spillway.jobs.wordcount;

import io.spillway.jobs.harness.Words;
import java.io.Serializable;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * The word count's input and its right answers, both computed from a record's position alone.
 *
 * <p>The input is a series of passes, each of which names every word once, in an order of its own.
 * A word's occurrences differ from word to word and from pass to pass, and are never zero. So an
 * update that is lost, repeated or applied to another word shows at that word's next read.
 */
public final class Script implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int ONE_KEPT_IN = 64;

  /** What a pass does with each word, after checking its count. */
  public enum Phase {
    /** Counts it for the first time. */
    GROW,
    /** Adds to its count. This phase may have several passes. */
    UPDATE,
    /** Forgets it, unless it is one of the few that are kept. */
    SHRINK,
    /** Nothing: the kept words must be there, and the others gone. */
    VERIFY
  }

  private final int words;
  private final int letters;
  private final int updatePasses;
  private final long[] strides;

  /** Describes an input of {@code words} distinct words, each {@code letters} long. */
  public Script(int words, int letters, int updatePasses) {
    if (words < 1 || letters < Words.MIN_LETTERS || updatePasses < 1) {
      throw new IllegalArgumentException(
          "A script needs a word, an update pass and " + Words.MIN_LETTERS + " letters or more");
    }
    this.words = words;
    this.letters = letters;
    this.updatePasses = updatePasses;
    this.strides = new long[updatePasses + 3];
    for (int pass = 0; pass < strides.length; pass++) {
      // A stride that shares no factor with the number of words visits each of them once.
      long stride = Math.floorMod(Words.scramble(pass), (long) words);
      while (!BigInteger.valueOf(stride).gcd(BigInteger.valueOf(words)).equals(BigInteger.ONE)) {
        stride++;
      }
      strides[pass] = stride;
    }
  }

  /** Returns the number of distinct words, which is also the length of a pass. */
  public int words() {
    return words;
  }

  /** Returns the number of words that outlast {@link Phase#SHRINK}. */
  public int keptWords() {
    return (words + ONE_KEPT_IN - 1) / ONE_KEPT_IN;
  }

  /** Returns the number of records. */
  public long length() {
    return (long) words * strides.length;
  }

  /** Returns the position that follows a phase's last record. */
  public long endOf(Phase phase) {
    switch (phase) {
      case GROW:
        return words;
      case UPDATE:
        return length() - 2L * words;
      case SHRINK:
        return length() - words;
      default:
        return length();
    }
  }

  Phase phaseAt(long position) {
    if (position < endOf(Phase.UPDATE)) {
      return position < words ? Phase.GROW : Phase.UPDATE;
    }
    return position < endOf(Phase.SHRINK) ? Phase.SHRINK : Phase.VERIFY;
  }

  String wordAt(long position) {
    return Words.spell(numberAt(position), letters);
  }

  int occurrencesAt(long position) {
    return occurrences(numberAt(position), passAt(position));
  }

  boolean isKeptAt(long position) {
    return numberAt(position) % ONE_KEPT_IN == 0;
  }

  /** Returns the count that the word at {@code position} has on arrival, or null for none. */
  @Nullable Integer countBefore(long position) {
    Phase phase = phaseAt(position);
    if (phase == Phase.GROW || (phase == Phase.VERIFY && !isKeptAt(position))) {
      return null;
    }
    long number = numberAt(position);
    int count = 0;
    for (int pass = Math.min(passAt(position) - 1, updatePasses); pass >= 0; pass--) {
      count += occurrences(number, pass);
    }
    return count;
  }

  private int passAt(long position) {
    return (int) (position / words);
  }

  private long numberAt(long position) {
    return position % words * strides[passAt(position)] % words;
  }

  private static int occurrences(long number, int pass) {
    return 1 + (int) (Words.scramble(((long) pass << 32) | number) & 0xFFFF);
  }
}
