package io.spillway.table;

import io.spillway.bridge.Directive;
import org.apache.flink.annotation.Internal;

/** What one backend held at one moment. */
@Internal
public final class Figures {
  public final long heapBytes;
  public final long heapEntries;

  /** The time spent evicting, loading and parking since the start. */
  public final long moveNanos;

  /** Has the budget and the store's figures. */
  public final Directive engine;

  public Figures(long heapBytes, long heapEntries, long moveNanos, Directive engine) {
    this.heapBytes = heapBytes;
    this.heapEntries = heapEntries;
    this.moveNanos = moveNanos;
    this.engine = engine;
  }
}
