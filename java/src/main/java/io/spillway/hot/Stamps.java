package io.spillway.hot;

import static org.apache.flink.util.Preconditions.checkState;

import org.apache.flink.annotation.Internal;

/**
 * The backend's epoch, which counts checkpoint barriers, and the stamps that say when entries last
 * changed. A stamp is an epoch and then one bit, set if the entry was born in that epoch. Rust's
 * {@code Stamp} has the same bits.
 */
@Internal
public final class Stamps {
  /** No stamp: the entry does not exist. */
  public static final int NONE = -1;

  /** Later stamps would be negative. */
  private static final int LAST_EPOCH = Integer.MAX_VALUE >> 1;

  private int epoch;

  public int epoch() {
    return epoch;
  }

  public void enter(int newEpoch) {
    checkState(
        newEpoch <= LAST_EPOCH,
        "A task can take %s checkpoints. Restart the job from its last one.",
        LAST_EPOCH);
    epoch = newEpoch;
  }

  /** For an entry that no checkpoint has, so that none needs to hear of its deletion. */
  public int born() {
    return epoch << 1 | 1;
  }

  /** The stamp that an entry has after a change. */
  public int changed(int stamp) {
    return stamp == NONE || stamp == born() ? born() : epoch << 1;
  }

  public static int epochOf(int stamp) {
    return stamp >> 1;
  }
}
