package io.spillway.table;

import static org.apache.flink.util.Preconditions.checkState;

import org.apache.flink.annotation.Internal;

/** Hands out the numbers of one backend's tables in the store. */
@Internal
public final class TableNumbers {
  /** A partition's name has 15 bits for the number of its table. */
  private static final int MAX_TABLES = Short.MAX_VALUE;

  private int used;

  TableNumbers() {}

  /** The first of {@code count} numbers for new tables. */
  public int take(String name, int count) {
    checkState(
        used + count <= MAX_TABLES,
        "Spillway refuses state '%s': an operator can have at most %s keyed states and timer"
            + " queues, where a list counts as two and a map as three. Use one MapState in place of"
            + " many states.",
        name,
        MAX_TABLES);
    used += count;
    return used - count;
  }
}
