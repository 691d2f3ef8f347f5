package io.spillway.table;

import org.apache.flink.annotation.Internal;

/** What one state and its user may do with each other's objects. */
@Internal
public enum Sharing {
  /** State holds the job's own objects, and a change in place counts, as on hashmap. */
  SHARED,
  /** The user is one of Flink's SQL operators, which write back what they change. */
  WRITTEN_BACK,
  /** Objects are copied in and out, as on RocksDB. */
  COPIED
}
