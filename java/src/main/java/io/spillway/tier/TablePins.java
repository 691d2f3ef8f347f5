package io.spillway.tier;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;

/** One table's entries in its backend's {@link Pins}. */
@Internal
public final class TablePins {
  private final Tiers tiers;
  private final Pins pins;
  private final int table;
  private final boolean mutable;
  private final boolean isParts;

  /** Whether the job can change what it was handed, and has that change kept. */
  private final boolean lastForRecord;

  TablePins(Tiers tiers, int table, boolean mutable, boolean isParts, boolean lastForRecord) {
    this.tiers = tiers;
    this.pins = isParts ? tiers.partPins : tiers.pins;
    this.table = table;
    this.mutable = mutable;
    this.isParts = isParts;
    this.lastForRecord = lastForRecord;
  }

  /** Keeps the entry with this {@link EntryKey#hash} on the heap, as the job holds its value. */
  public void touch(int hash, long bytes) {
    if (!tiers.isStill()) {
      pins.touch(hash + table, bytes);
      if (lastForRecord) {
        pins.pinForRecord(hash + table, bytes);
      }
    }
  }

  /** In a table of parts, does the same for all parts of one collection. */
  public void touchCollection(Long id, long bytes) {
    touch(collectionHash(id), bytes);
  }

  /** Whether the job may still be changing an entry. */
  boolean covers(int hash, Object key) {
    return isRecent(hash, key) || isPinnedForRecord(hash, key);
  }

  boolean isRecent(int hash, Object key) {
    return mutable
        && (pins.isRecent(hash + table) || (isParts && pins.isRecent(collectionHash(key) + table)));
  }

  boolean isPinnedForRecord(int hash, Object key) {
    return lastForRecord
        && (pins.isPinnedForRecord(hash + table)
            || (isParts && pins.isPinnedForRecord(collectionHash(key) + table)));
  }

  private static int collectionHash(Object id) {
    return EntryKey.hash(id, VoidNamespace.INSTANCE);
  }
}
