package io.spillway.jmh;

import java.util.List;

/** A state or a timer queue. Its operations act on the key that its {@link Subtask} is visiting. */
interface Subject {
  /** Gives the current key its first contents. */
  void fill() throws Exception;

  /** One number for each element that the keys below {@code endKey} have, in a fixed order. */
  List<Long> contents(long endKey) throws Exception;

  /** How many entries a key counts as. */
  default int entriesPerKey() {
    return 1;
  }
}
