package io.spillway.hot;

import org.apache.flink.annotation.Internal;

/** One state's part of a {@link HeapLedger}: the sum of its hot tables. For the task thread. */
@Internal
public final class HeapAccount {
  final HeapLedger ledger;
  long bytes;
  long entryBytes;
  long entries;
  long slots;

  /** The cold bytes that the clock hand has passed since it last took an entry. */
  long evictionCreditBytes;

  /** The bytes of the entries that could hold an array which the collector cannot move. */
  private long largeEntryBytes;

  private boolean hasLargeArrays;

  public HeapAccount(HeapLedger ledger) {
    this.ledger = ledger;
  }

  /** Says that large entries are not made of small objects, and so count as unmovable. */
  public void noteLargeArrays() {
    if (!hasLargeArrays) {
      hasLargeArrays = true;
      ledger.addUnmovable(largeEntryBytes);
    }
  }

  void addLargeEntry(long deltaBytes) {
    largeEntryBytes += deltaBytes;
    ledger.addUnmovable(hasLargeArrays ? deltaBytes : 0);
  }

  /** Its objects, with the tables that hold them. */
  public long bytes() {
    return bytes;
  }

  public long entries() {
    return entries;
  }

  public long slots() {
    return slots;
  }
}
