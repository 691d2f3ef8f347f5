package io.spillway.hot;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;

/** The heap that one backend's state takes. Only the frozen bytes change on other threads. */
@Internal
public final class HeapLedger {
  private final AtomicLong frozenBytes = new AtomicLong();
  private long bytes;
  private long unmovableBytes;
  private long entries;
  private long droppedBytes;

  /** What may still be added before the next report. */
  private long creditBytes;

  /** The objects in use, with the tables that hold them. */
  public long bytes() {
    return bytes;
  }

  /** The part of that which is in entries that the collector may be unable to move. */
  public long unmovableBytes() {
    return unmovableBytes;
  }

  /** The entries in the hot tables. */
  public long entries() {
    return entries;
  }

  /** The objects that only views still hold. */
  public long frozenBytes() {
    return frozenBytes.get();
  }

  /** The hot objects that have been let go since the last call. Old ones are still in the heap. */
  public long takeDroppedBytes() {
    long taken = droppedBytes;
    droppedBytes = 0;
    return taken;
  }

  public void add(long deltaBytes) {
    bytes += deltaBytes;
    creditBytes -= deltaBytes;
  }

  public void grantCredit(long newCreditBytes) {
    creditBytes = newCreditBytes;
  }

  public boolean isCreditSpent() {
    return creditBytes < 0;
  }

  /** Notes garbage that may be in the old generation. */
  public void drop(long goneBytes) {
    droppedBytes += goneBytes;
  }

  void addUnmovable(long deltaBytes) {
    unmovableBytes += deltaBytes;
  }

  void count(int deltaEntries) {
    entries += deltaEntries;
  }

  void addFrozen(long deltaBytes) {
    frozenBytes.addAndGet(deltaBytes);
    creditBytes -= deltaBytes;
  }

  void releaseFrozen(long deltaBytes) {
    frozenBytes.addAndGet(-deltaBytes);
  }
}
