package io.spillway.jobs.soak.pressure;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** The collector's pauses, and the gaps between records that they do not explain. */
final class Vitals {
  private static final long NOTABLE_GAP_NANOS = 20_000_000;
  private static final List<String> FULL =
      List.of("G1 Old Generation", "PS MarkSweep", "MarkSweepCompact");

  /** Starts and ends, in milliseconds: by {@link System#nanoTime}, and by the collector's clock. */
  private static final Queue<long[]> GAPS = new ConcurrentLinkedQueue<>();

  private final Queue<long[]> pauses = new ConcurrentLinkedQueue<>();
  private final AtomicLong clockOffsetMillis = new AtomicLong(Long.MAX_VALUE);
  private final AtomicLong fullCollections = new AtomicLong();
  private final long startNanos = System.nanoTime();

  Vitals() {
    GAPS.clear();
    for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
      if (!bean.getName().endsWith("Cycles")) {
        ((NotificationEmitter) bean)
            .addNotificationListener((notification, none) -> paused(notification), null, null);
      }
    }
  }

  static void recordFollowed(long fromNanos, long toNanos) {
    if (toNanos - fromNanos > NOTABLE_GAP_NANOS) {
      GAPS.add(new long[] {fromNanos / 1_000_000, toNanos / 1_000_000});
    }
  }

  @Override
  public String toString() {
    long pausedMillis = pauses.stream().mapToLong(pause -> pause[1] - pause[0]).sum();
    return String.format(
        Locale.ROOT,
        "%d full collections, %.1f%% in GC pauses, longest other gap %d ms",
        fullCollections.get(),
        pausedMillis * 1e8 / (System.nanoTime() - startNanos),
        GAPS.stream().mapToLong(this::unexplainedMillis).max().orElse(0));
  }

  private long unexplainedMillis(long[] gap) {
    long from = gap[0] - clockOffsetMillis.get();
    long to = gap[1] - clockOffsetMillis.get();
    return to
        - from
        - pauses.stream()
            .mapToLong(pause -> Math.max(0, Math.min(to, pause[1]) - Math.max(from, pause[0])))
            .sum();
  }

  private void paused(Notification notification) {
    GarbageCollectionNotificationInfo collection =
        GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
    long endMillis = collection.getGcInfo().getEndTime();
    clockOffsetMillis.accumulateAndGet(System.nanoTime() / 1_000_000 - endMillis, Math::min);
    pauses.add(new long[] {collection.getGcInfo().getStartTime(), endMillis});
    fullCollections.addAndGet(FULL.contains(collection.getGcName()) ? 1 : 0);
  }
}
