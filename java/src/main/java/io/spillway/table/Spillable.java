package io.spillway.table;

import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;

/** What a step of a plan names: a state or a timer queue. */
@Internal
public interface Spillable {
  /** The heap that eviction could free. */
  long evictableBytes();

  /** How many places must be looked at to see everything that is on the heap. */
  long places();

  /** Moves a few cold entries to the store, and returns how many places it looked at. */
  int evictSome();

  /**
   * Moves some entries to the heap, until it has moved {@code maxBytes} or is told to stop.
   *
   * @return their size in the store, or -1 if it has come to the end of what the store has
   */
  long loadSome(long maxBytes, BooleanSupplier stop);
}
