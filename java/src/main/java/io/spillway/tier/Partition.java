package io.spillway.tier;

import io.spillway.hot.HotTable;

/** One state in one key group, across the tiers. */
final class Partition {
  final StateTable<?, ?, ?> table;

  /** Its name in the store. */
  final int id;

  final HotTable hot;

  /** Whether the store has records of it. While it has none, no access crosses to Rust. */
  boolean stored;

  /** How many entries of it are in the ring. */
  int cached;

  /** Since the last plan. */
  long accesses;

  Partition(StateTable<?, ?, ?> table, int id, HotTable hot) {
    this.table = table;
    this.id = id;
    this.hot = hot;
  }
}
