package io.spillway.jobs.wordcount;

import static io.spillway.jobs.harness.Reading.megabytes;

import io.spillway.jobs.harness.Reading;
import java.util.Locale;

/**
 * Prints a row of figures each second. It never moves the cursor, so the rows mix with log lines
 * and read the same in a terminal, under Gradle and in a file.
 */
final class LiveLine {
  private static final long INTERVAL_NANOS = 1_000_000_000;
  private static final int ROWS_PER_HEADING = 20;
  private static final String COLUMNS = "%5s  %-9s %10s %9s | %8s %8s %8s | %8s %11s%n";

  private final long startNanos;
  private Reading shown;
  private int rows;

  LiveLine(Reading first) {
    startNanos = first.nanos;
    shown = first;
  }

  /** Shows the reading if a row is due. */
  void offer(String phase, Reading reading) {
    if (reading.nanos - shown.nanos >= INTERVAL_NANOS) {
      show(phase, reading);
    }
  }

  void show(String phase, Reading reading) {
    if (rows++ % ROWS_PER_HEADING == 0) {
      System.out.printf(
          COLUMNS,
          "time",
          "phase",
          "records/s",
          "JVM heap",
          "on heap",
          "managed",
          "in files",
          "GC time",
          "checkpoints");
    }
    System.out.printf(
        COLUMNS,
        (reading.nanos - startNanos) / INTERVAL_NANOS + " s",
        phase,
        String.format(Locale.ROOT, "%,.0f", reading.recordsPerSecondSince(shown)),
        megabytes(reading.usedHeapBytes) + " MB",
        megabytes(reading.heapBytes) + " MB",
        megabytes(reading.managedMemoryBytes) + " MB",
        megabytes(reading.fileBytes) + " MB",
        (reading.gcMillis - shown.gcMillis) + " ms",
        reading.completedCheckpoints);
    shown = reading;
  }
}
