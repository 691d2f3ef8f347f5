package io.spillway.tier;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;

/** One table's entries in a {@link Watch}. */
@Internal
public final class TableWatch {
  private final Tiers tiers;
  private final Watch watch;
  private final int table;
  private final boolean mutable;
  private final boolean isParts;

  TableWatch(Tiers tiers, int table, boolean mutable, boolean isParts) {
    this.tiers = tiers;
    this.watch = isParts ? tiers.partWatch : tiers.watch;
    this.table = table;
    this.mutable = mutable;
    this.isParts = isParts;
  }

  /**
   * Keeps the entry with this {@link StateTable#hash} on the heap for a while, as the job holds its
   * value.
   */
  public void touch(int hash, long bytes) {
    if (!tiers.isStill()) {
      watch.touch(hash + table, bytes);
    }
  }

  /** In a table of parts, does the same for all parts of one collection. */
  public void touchCollection(Long id, long bytes) {
    touch(collectionHash(id), bytes);
  }

  /** Whether the job may still be changing an entry. */
  boolean covers(int hash, Object key) {
    return mutable
        && (watch.covers(hash + table) || (isParts && watch.covers(collectionHash(key) + table)));
  }

  private static int collectionHash(Object id) {
    return StateTable.hash(id, VoidNamespace.INSTANCE);
  }
}
