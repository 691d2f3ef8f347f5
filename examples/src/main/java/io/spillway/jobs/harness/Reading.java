package io.spillway.jobs.harness;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.ToLongFunction;

/** What an embedded job and its JVM report at one moment. Counts and times are cumulative. */
public final class Reading {
  public final long nanos;
  public final long records;
  public final long usedHeapBytes =
      ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  public final long gcCount = sum(GarbageCollectorMXBean::getCollectionCount);
  public final long gcMillis = sum(GarbageCollectorMXBean::getCollectionTime);
  public final long completedCheckpoints = Gauges.read(Gauges.COMPLETED_CHECKPOINTS);
  public final long failedCheckpoints = Gauges.read(Gauges.FAILED_CHECKPOINTS);

  public final long heapBytes = Gauges.read("heapBytes");
  public final long heapEntries = Gauges.read("heapEntries");
  public final long spilledBytes = Gauges.read("spilledBytes");
  public final long spilledEntries = Gauges.read("spilledEntries");
  public final long managedMemoryBytes = Gauges.read("managedMemoryBytes");
  public final long fileBytes = Gauges.read("fileBytes");
  public final long managedMemoryReads = Gauges.read("managedMemoryReads");
  public final long fileReads = Gauges.read("fileReads");

  Reading(Gate gate) {
    nanos = System.nanoTime();
    records = gate.position();
  }

  /** Rounds a size to the nearest of Flink's megabytes. */
  public static long megabytes(long bytes) {
    return (bytes + (1 << 19)) >> 20;
  }

  /** Returns the mean rate between an earlier reading and this one. */
  public double recordsPerSecondSince(Reading earlier) {
    return (records - earlier.records) * 1e9 / (nanos - earlier.nanos);
  }

  private static long sum(ToLongFunction<GarbageCollectorMXBean> figure) {
    return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(figure).sum();
  }

  @Override
  public String toString() {
    return String.format(
        "%d records; %d entries (%d bytes) on the heap, %d (%d bytes) spilled; %d bytes of managed"
            + " memory, %d of files",
        records,
        heapEntries,
        heapBytes,
        spilledEntries,
        spilledBytes,
        managedMemoryBytes,
        fileBytes);
  }
}
