package io.spillway.timer;

import io.spillway.tier.SortedRecords;
import java.util.concurrent.atomic.AtomicInteger;

/** Books the heap that one queue's timers take. */
final class TimerAccount {
  /** A node of the set that finds duplicates, and a share of its table and of the heap's array. */
  private static final int OVERHEAD_BYTES = 48;

  private static final int ADDS_BETWEEN_SAMPLES = 127;

  /** Snapshots that hold the queue's timers. They end on any thread. */
  private final AtomicInteger snapshots = new AtomicInteger();

  private final SortedRecords tier;
  private long timerBytes;
  private int addsUntilSample;
  private long bytes;

  /** Timers that have left the queue while a snapshot may hold them. */
  private long heldBytes;

  private long maxHeldBytes;

  TimerAccount(SortedRecords tier) {
    this.tier = tier;
  }

  long bytes() {
    releaseHeld();
    return bytes;
  }

  void added(Object timer) {
    if (--addsUntilSample < 0) {
      addsUntilSample = ADDS_BETWEEN_SAMPLES;
      timerBytes = OVERHEAD_BYTES + tier.heapBytesOf(timer);
    }
    releaseHeld();
    bytes += timerBytes;
    tier.bookHeap(timerBytes);
  }

  void removed(int timersBefore) {
    releaseHeld();
    long meanBytes = bytes / timersBefore;
    bytes -= meanBytes;
    if (heldBytes < maxHeldBytes) {
      heldBytes += meanBytes;
    } else {
      tier.bookHeap(-meanBytes);
    }
  }

  /** Notes a snapshot of the queue, and returns what to run once at its end. */
  Runnable hold() {
    maxHeldBytes = bytes() + heldBytes;
    snapshots.incrementAndGet();
    return snapshots::decrementAndGet;
  }

  private void releaseHeld() {
    if (maxHeldBytes > 0 && snapshots.get() == 0) {
      tier.bookHeap(-heldBytes);
      heldBytes = 0;
      maxHeldBytes = 0;
    }
  }
}
