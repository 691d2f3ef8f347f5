package io.spillway.restore;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Whether a canonical savepoint has its keys in the order of their bytes. RocksDB writes them so,
 * and hashmap in the order of their hashes. Neither says which it is.
 */
final class KeyOrder {
  /** Fewer than one in a million of hashmap's savepoints are that well ordered by chance. */
  private static final double CONVINCING_BITS = 20;

  private boolean broken;
  private double bits;

  /** The states of one key group often have the same keys, so only the best of them counts. */
  private double groupBits;

  private @Nullable Object state;
  private byte[] lastKey = {};
  private byte[] lastMapKey = {};
  private int entries;
  private double stateBits;

  void beginGroup() {
    bits += groupBits;
    groupBits = 0;
    state = null;
  }

  /**
   * Takes the next record that is no timer. The order of a map's own keys proves nothing: a {@code
   * HashMap} has small numbers in order too.
   */
  void note(Object ofState, byte[] key, byte[] mapKey) {
    if (broken) {
      return;
    }
    int step = Arrays.compareUnsigned(key, lastKey);
    if (ofState != state) {
      state = ofState;
      entries = 1;
      stateBits = 0;
    } else if (step > 0) {
      // One in n! of the orders of n entries is the sorted one.
      stateBits += Math.log(++entries) / Math.log(2);
      groupBits = Math.max(groupBits, stateBits);
    } else {
      broken = step < 0 || Arrays.compareUnsigned(mapKey, lastMapKey) <= 0;
    }
    lastKey = key;
    lastMapKey = mapKey;
  }

  boolean isBroken() {
    return broken;
  }

  /** How unlikely it is by chance, as a power of two. */
  double bits() {
    return bits + groupBits;
  }

  static boolean convinces(double bits) {
    return bits >= CONVINCING_BITS;
  }
}
