package io.spillway.heap;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The JVM's readings of its heap. */
final class HeapBeans {
  final List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();

  private final MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
  private final List<MemoryPoolMXBean> pools =
      ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(pool -> pool.getType() == MemoryType.HEAP)
          .collect(Collectors.toList());

  long usedBytes() {
    return memory.getHeapMemoryUsage().getUsed();
  }

  long maxBytes() {
    long max = memory.getHeapMemoryUsage().getMax();
    return max > 0 ? max : Runtime.getRuntime().maxMemory();
  }

  /** Only pools that can hold old objects support a usage threshold. */
  long tenuredMaxBytes() {
    return pools.stream()
        .filter(MemoryPoolMXBean::isUsageThresholdSupported)
        .mapToLong(pool -> pool.getUsage().getMax())
        .filter(max -> max > 0)
        .max()
        .orElseGet(this::maxBytes);
  }

  boolean hasGenerations() {
    return pools.size() > 1;
  }

  /** Zero where the collector records no usage. */
  long usedBytesAfter(GarbageCollectionNotificationInfo collection) {
    Map<String, MemoryUsage> after = collection.getGcInfo().getMemoryUsageAfterGc();
    long used = 0;
    for (MemoryPoolMXBean pool : pools) {
      MemoryUsage usage = after.get(pool.getName());
      used += usage == null ? 0 : usage.getUsed();
    }
    return used;
  }

  String collectorNames() {
    return collectors.stream()
        .map(GarbageCollectorMXBean::getName)
        .collect(Collectors.joining(", "));
  }
}
