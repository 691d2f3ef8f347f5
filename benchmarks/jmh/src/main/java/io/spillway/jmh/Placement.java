package io.spillway.jmh;

import static org.apache.flink.util.Preconditions.checkState;

import java.util.Locale;
import java.util.function.ToLongFunction;

/** Where Spillway's state is during a run. */
enum Placement {
  RESIDENT(0.9),
  SPILLED(3);

  /** The entries that were used last, and the earliest timers, are always on the heap. */
  private static final double MIN_SPILLED_SHARE = 0.9;

  /** The least that Spillway's speed should be, as a multiple of its peer's. */
  final double target;

  Placement(double target) {
    this.target = target;
  }

  /** Throws unless Spillway's gauges show this placement. */
  void verify(ToLongFunction<String> gauges) {
    long onHeap = gauges.applyAsLong("heapEntries");
    long spilled = gauges.applyAsLong("spilledEntries");
    long storeReads = gauges.applyAsLong("managedMemoryReads") + gauges.applyAsLong("fileReads");
    checkState(
        this == RESIDENT
            ? onHeap > 0 && spilled == 0 && storeReads == 0
            : spilled > MIN_SPILLED_SHARE * (spilled + onHeap),
        "State is not %s: %s entries are on the heap and %s in the store, which has served %s"
            + " reads.",
        this,
        onHeap,
        spilled,
        storeReads);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
