package io.spillway.tier;

import static org.apache.flink.util.Preconditions.checkState;

import org.apache.flink.annotation.Internal;

/** Hands out the numbers of one backend's tables and large collections. */
@Internal
public final class Numbers {
  /** A partition's name has 15 bits for the number of its table. */
  private static final int MAX_TABLES = Short.MAX_VALUE;

  private int tableCount;
  private long nextCollectionId;

  Numbers() {}

  /** The first of {@code count} numbers for new tables in the store. */
  public int newTableNumbers(String name, int count) {
    checkState(
        tableCount + count <= MAX_TABLES,
        "Spillway refuses state '%s': an operator can have at most %s keyed states and timer"
            + " queues, where a list counts as two and a map as three. Use one MapState in place of"
            + " many states.",
        name,
        MAX_TABLES);
    tableCount += count;
    return tableCount - count;
  }

  /** A number for a new large collection. */
  public long newCollectionId() {
    return nextCollectionId++;
  }

  /** No large collection has this number or a higher one. */
  public long nextCollectionId() {
    return nextCollectionId;
  }

  /** Says that restored collections have numbers below this one. */
  public void reserveCollectionIds(long end) {
    nextCollectionId = Math.max(nextCollectionId, end);
  }
}
