package io.spillway.table;

/**
 * Whether a job tends to leave one state's spilled values as it found them. A cached entry then
 * keeps the bytes that it was read from, so that an unchanged value need not go to the store again.
 */
final class UnchangedWriteFilter {
  /** A write that is saved pays for about this many copies. */
  private static final int COPIES_PER_SAVED_WRITE = 8;

  /** Enough to go on until the first copies have left the cache. */
  private static final int MAX_CREDIT = 512;

  /** Odd, so that it does not keep hitting the same one of a record's two or four reads. */
  private static final int READS_PER_TRIAL = 31;

  private int credit = 1;

  /** Notes a read of a value that the job may change. */
  boolean wantsCopy() {
    if (--credit == -READS_PER_TRIAL) {
      credit = 0;
    }
    return credit >= 0;
  }

  void noteUnchanged() {
    credit = Math.min(Math.max(credit, 0) + COPIES_PER_SAVED_WRITE, MAX_CREDIT);
  }
}
