package io.spillway.bridge;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** Rust's heap monitor and budget. Any thread may use it; readings after closing are dropped. */
@Internal
public final class NativeMonitor implements AutoCloseable {
  private final Handle handle;

  public NativeMonitor(long maxBytes, long tenuredMaxBytes, long usedBytes) {
    handle =
        new Handle(Native.openMonitor(maxBytes, tenuredMaxBytes, usedBytes), Native::closeMonitor);
  }

  /** Hands over one periodic reading. */
  public synchronized void check(
      long timestampMs, long usedBytes, long maxBytes, List<GarbageCollectorMXBean> collectors) {
    String[] names = new String[collectors.size()];
    long[] readings =
        Arrays.copyOf(new long[] {timestampMs, usedBytes, maxBytes}, 3 + 2 * names.length);
    for (int i = 0; i < names.length; i++) {
      names[i] = collectors.get(i).getName();
      readings[3 + 2 * i] = collectors.get(i).getCollectionCount();
      readings[4 + 2 * i] = collectors.get(i).getCollectionTime();
    }
    if (handle.isOpen()) {
      Native.checkHeap(handle.get(), names, readings);
    }
  }

  /** Hands over a collection, and the heap's usage after it. */
  public synchronized void collected(
      GarbageCollectionNotificationInfo collection,
      long usedBytes,
      boolean oldMarked,
      boolean hasGenerations) {
    if (handle.isOpen()) {
      Native.collected(
          handle.get(),
          collection.getGcName(),
          collection.getGcCause(),
          collection.getGcInfo().getEndTime(),
          collection.getGcInfo().getDuration(),
          usedBytes,
          oldMarked,
          hasGenerations);
    }
  }

  /** Whether batches should shrink. */
  public synchronized boolean isHeapPressed() {
    return handle.isOpen() && Native.isHeapPressed(handle.get());
  }

  /**
   * Takes the summaries of other class loaders' budgets, end to end, and returns that of this one.
   */
  public synchronized long[] meet(long[] summaries) {
    return handle.isOpen() ? Native.meetNeighbours(handle.get(), summaries) : new long[0];
  }

  /** The caller holds this object's lock for as long as it uses the address. */
  long address() {
    return handle.get();
  }

  @Override
  public synchronized void close() {
    handle.close();
  }
}
