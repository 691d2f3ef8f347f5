package io.spillway.table;

import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;

/** What a step of a plan names: one state in one key group, or a timer queue. */
@Internal
public interface Spillable {
  /** Its name in the store. */
  int id();

  /** The heap that eviction could free. */
  long evictableBytes();

  /** The accesses since the last call. */
  long takeAccesses();

  /** How many places must be looked at to see everything that is on the heap. */
  long places();

  /** Moves a few cold entries to the store, and returns how many places it looked at. */
  int evictSome();

  /**
   * Moves some entries to the heap, until it has moved {@code maxBytes} or is told to stop.
   *
   * @return their size in the store, or -1 if the store has none
   */
  long loadSome(long maxBytes, BooleanSupplier stop);
}
