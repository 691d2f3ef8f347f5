package io.spillway.jobs.recovery;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * The input of a {@link Ledger}, computed from a record's position alone.
 *
 * <p>Round 0 visits every account. Each round of changes visits a twentieth of them, and the same
 * ones again three rounds later. The audit, which comes last, reads them all. A visit is three
 * records: one for the account's own key, one for the large map, and one for the large list.
 */
public final class Plan implements Serializable {
  /** Over five times a heap of 96 MB. RocksDB needs the whole list to fit in that heap. */
  public static final Plan LARGE = new Plan(40_000, 10_752, 2_560, 256);

  /** The map and the list still pass the megabyte above which Spillway spreads them. */
  public static final Plan SMALL = new Plan(4_000, 512, 384, 384);

  static final long MAP_KEY = -1;
  static final long LIST_KEY = -2;
  static final int RECORDS_PER_VISIT = 3;
  public static final int LAST_ROUND = 12;

  private static final long serialVersionUID = 1L;
  private static final int SLICES = 20;
  private static final int CHANGING_SLICES = 3;

  public final int accounts;
  final int valueBytes;
  final int entryBytes;
  final int elementBytes;

  /** {@code accounts} is a multiple of 20, and each size one of 8. */
  public Plan(int accounts, int valueBytes, int entryBytes, int elementBytes) {
    this.accounts = accounts;
    this.valueBytes = valueBytes;
    this.entryBytes = entryBytes;
    this.elementBytes = elementBytes;
  }

  /**
   * Bytes that differ for each account and version. Short ones compress well. Those of a kilobyte
   * or more, with which tests fill disks, do not compress.
   */
  static byte[] payload(long account, long version, int length) {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    long base = account << 40 | version << 12;
    SplittableRandom random = new SplittableRandom(base);
    while (bytes.hasRemaining()) {
      bytes.putLong(length < 1024 ? base | bytes.position() >> 6 : random.nextLong());
    }
    return bytes.array();
  }

  long roundLength() {
    return (long) RECORDS_PER_VISIT * accounts / SLICES;
  }

  /** The position that follows a round's last record. */
  public long endOf(int round) {
    return (SLICES + round) * roundLength();
  }

  long length() {
    return endOf(LAST_ROUND) + endOf(0);
  }

  boolean isAudit(long position) {
    return position >= endOf(LAST_ROUND);
  }

  long accountAt(long position) {
    if (position < endOf(0) || isAudit(position)) {
      return position % endOf(LAST_ROUND) / RECORDS_PER_VISIT;
    }
    long slice = (position - endOf(0)) / roundLength() % CHANGING_SLICES;
    return position % roundLength() / RECORDS_PER_VISIT * SLICES + slice;
  }

  long keyAt(long position) {
    long turn = position % RECORDS_PER_VISIT;
    return turn == 0 ? accountAt(position) : turn == 1 ? MAP_KEY : LIST_KEY;
  }

  /** The first positions of the visits that changed an account and ended before {@code end}. */
  List<Long> visitsBefore(long account, long end) {
    List<Long> visits = new ArrayList<>(List.of(account * RECORDS_PER_VISIT));
    long slice = account % SLICES;
    if (slice < CHANGING_SLICES) {
      for (int before = (int) slice; before < LAST_ROUND; before += CHANGING_SLICES) {
        visits.add(endOf(before) + account / SLICES * RECORDS_PER_VISIT);
      }
    }
    visits.removeIf(visit -> visit + RECORDS_PER_VISIT > end);
    return visits;
  }
}
