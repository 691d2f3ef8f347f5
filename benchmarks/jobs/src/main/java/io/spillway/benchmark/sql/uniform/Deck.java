package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.sql.Hashes;
import java.io.Serializable;

/** Deals each of its cards once in every lap of the stream, and in a new order each time. */
final class Deck implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int ROUNDS = 3;
  private static final long ODD = 0x2545F4914F6CDD1DL;

  private final long seed;
  private final int size;
  private final int bits;

  Deck(long seed, int size) {
    this.seed = seed;
    this.size = size;
    this.bits = Integer.SIZE - Integer.numberOfLeadingZeros(size - 1);
  }

  /** Returns the card, from 0 to below the deck's size, at a position of the stream. */
  int cardAt(long position) {
    long key = Hashes.of(seed, position / size);
    long card = position % size;
    // A permutation of the next power of two, repeated until it lands in the deck, permutes that.
    do {
      card = permute(card, key);
    } while (card >= size);
    return (int) card;
  }

  private long permute(long value, long key) {
    long mask = (1L << bits) - 1;
    long result = value;
    for (int round = 0; round < ROUNDS; round++) {
      result = (result * ODD + Long.rotateRight(key, round * 21)) & mask;
      result ^= result >>> (bits / 2);
    }
    return result;
  }
}
