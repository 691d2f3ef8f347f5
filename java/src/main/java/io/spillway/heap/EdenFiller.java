package io.spillway.heap;

import io.spillway.bridge.NativeMonitor;
import org.jspecify.annotations.Nullable;

/**
 * Brings G1's next young collection forward, by filling its eden with garbage.
 *
 * <p>After a quiet time eden takes most of the heap, as little has survived. A burst of new state
 * would all survive, with nowhere to be copied to. Once G1 has seen that, it shrinks eden by
 * itself.
 */
final class EdenFiller {
  static final long INTERVAL_MS = 10;

  private static final long MAX_TURN_NANOS = 50_000_000;

  /** Under half of the smallest region, so that it goes to eden. */
  private static final int PIECE_BYTES = 128 << 10;

  private final HeapBeans beans;
  private final NativeMonitor engine;
  private long knownCollections;

  @SuppressWarnings("UnusedVariable") // Without a store to it, the compiler drops the allocation.
  private byte @Nullable [] piece;

  EdenFiller(HeapBeans beans, NativeMonitor engine) {
    this.beans = beans;
    this.engine = engine;
    noteCollection();
  }

  boolean isNeeded() {
    return beans.collectorNames().contains("G1");
  }

  /** Until this is called, the engine's wish is older than the last collection. */
  void noteCollection() {
    knownCollections = beans.collections();
  }

  void fillIfWanted() {
    if (engine.wantsYoungCollection()) {
      long startNanos = System.nanoTime();
      while (beans.collections() == knownCollections
          && System.nanoTime() - startNanos < MAX_TURN_NANOS) {
        piece = new byte[PIECE_BYTES];
      }
      piece = null;
    }
  }
}
