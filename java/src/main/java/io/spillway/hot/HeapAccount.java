package io.spillway.hot;

import org.apache.flink.annotation.Internal;

/** One state's part of a {@link HeapLedger}: the sum of its hot tables. For the task thread. */
@Internal
public final class HeapAccount {
  final HeapLedger ledger;
  final long unmovableAboveBytes;
  long bytes;
  long entryBytes;
  long entries;
  long slots;

  /** The cold bytes that the clock hand has passed since it last took an entry. */
  long evictionCreditBytes;

  /** For entries that are made of small objects, however large they are. */
  public HeapAccount(HeapLedger ledger) {
    this(ledger, Long.MAX_VALUE);
  }

  /** An entry of more than so many bytes is taken to be one array. */
  public HeapAccount(HeapLedger ledger, long unmovableAboveBytes) {
    this.ledger = ledger;
    this.unmovableAboveBytes = unmovableAboveBytes;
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
