package io.spillway.jobs.benchmark;

import static io.spillway.jobs.harness.Reading.megabytes;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Reading;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What one trial found. Rates, GC and reads are of the timed phase; sizes are of its end. */
final class Measurement implements Serializable {
  private static final long serialVersionUID = 1L;

  final double recordsPerSecond;
  final long[] checksums;

  private final double fillSeconds;
  private final double firstHalfRecordsPerSecond;
  private final double secondHalfRecordsPerSecond;
  private final long gcCount;
  private final long gcMillis;
  private final long heapEntries;
  private final long spilledEntries;
  private final long managedMemoryBytes;
  private final long fileBytes;
  private final long managedMemoryReads;
  private final long fileReads;
  private final boolean everSpilled;

  Measurement(
      Reading empty,
      Reading filled,
      Reading start,
      Reading middle,
      Reading end,
      List<Long> checksums) {
    this.checksums = checksums.stream().mapToLong(Long::longValue).toArray();
    recordsPerSecond = end.recordsPerSecondSince(start);
    fillSeconds = (filled.nanos - empty.nanos) / 1e9;
    firstHalfRecordsPerSecond = middle.recordsPerSecondSince(start);
    secondHalfRecordsPerSecond = end.recordsPerSecondSince(middle);
    gcCount = end.gcCount - start.gcCount;
    gcMillis = end.gcMillis - start.gcMillis;
    heapEntries = end.heapEntries;
    spilledEntries = end.spilledEntries;
    managedMemoryBytes = end.managedMemoryBytes;
    fileBytes = end.fileBytes;
    managedMemoryReads = end.managedMemoryReads - start.managedMemoryReads;
    fileReads = end.fileReads - start.fileReads;
    everSpilled =
        filled.spilledEntries + end.spilledEntries + end.managedMemoryReads + end.fileReads > 0;
  }

  static Measurement read(Path file) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in = new ObjectInputStream(Files.newInputStream(file))) {
      return (Measurement) in.readObject();
    }
  }

  void write(Path file) throws IOException {
    try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
      out.writeObject(this);
    }
  }

  /** Needs entries on the heap too, so that gauges that are missing do not pass for zeros. */
  boolean stayedOnHeap() {
    return heapEntries > 0 && !everSpilled;
  }

  boolean wasMostlySpilled() {
    return spilledEntries > heapEntries;
  }

  /** Goes by reads, which sample the live records evenly; the files' size includes dead ones. */
  boolean wasMostlyInFiles() {
    return shareOfSpilledReadsFromFiles() * spilledEntries > (heapEntries + spilledEntries) / 2.0;
  }

  private double shareOfSpilledReadsFromFiles() {
    return (double) fileReads / Math.max(1, fileReads + managedMemoryReads);
  }

  String describePlacement() {
    return String.format(
        Locale.ROOT,
        "%,d keys on the heap, %,d spilled; %d MB of managed memory, %d MB of files;"
            + " %.0f%% of spilled reads from files",
        heapEntries,
        spilledEntries,
        megabytes(managedMemoryBytes),
        megabytes(fileBytes),
        100 * shareOfSpilledReadsFromFiles());
  }

  String describe(Backend backend) {
    String speed =
        String.format(
            Locale.ROOT,
            "  %,.0f records/s (halves: %,.0f and %,.0f); %d collections in %d ms; filled in %.0f"
                + " s",
            recordsPerSecond,
            firstHalfRecordsPerSecond,
            secondHalfRecordsPerSecond,
            gcCount,
            gcMillis,
            fillSeconds);
    return backend == Backend.SPILLWAY
        ? String.format("%s%n  %s", speed, describePlacement())
        : speed;
  }
}
