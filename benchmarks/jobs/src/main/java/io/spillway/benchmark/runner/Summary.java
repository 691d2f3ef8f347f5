package io.spillway.benchmark.runner;

/** Describes one run as soon as it has ended. */
final class Summary {
  private Summary() {}

  static String of(Run run) {
    StringBuilder text = new StringBuilder();
    text.append(
        String.format(
            "  %s records/s (halves: %s and %s); p99.9 %s, worst %s; GC %s%n"
                + "  peaks: %s of memory, %s of disk",
            Units.count(run.get(Figure.RATE)),
            Units.count(run.get(Figure.FIRST_HALF_RATE)),
            Units.count(run.get(Figure.SECOND_HALF_RATE)),
            Units.time(run.get(Figure.P999_NANOS)),
            Units.time(run.get(Figure.WORST_NANOS)),
            Units.shareOfTime(run.get(Figure.GC_MILLIS_PER_SECOND)),
            Units.bytes(run.get(Figure.PEAK_MEMORY_BYTES)),
            Units.bytes(run.get(Figure.PEAK_DISK_BYTES))));
    if (run.get(Figure.FILL_SECONDS) > 0) {
      text.append("; filled in ").append(Units.number(run.get(Figure.FILL_SECONDS))).append(" s");
    }
    if (run.get(Figure.RESTORE_MILLIS) > 0) {
      text.append("; restored in ").append(Units.time(run.get(Figure.RESTORE_MILLIS) * 1e6));
    }
    if (run.get(Figure.CHECKPOINTS) > 0) {
      text.append("; checkpoints: ").append(Units.count(run.get(Figure.CHECKPOINTS)));
    }
    if (run.wasDisturbed()) {
      text.append("; stolen by the host: ")
          .append(Units.shareOfTime(run.get(Figure.STOLEN_MILLIS_PER_SECOND)))
          .append(" of a core");
    }
    if (run.get(Figure.LIVE_HEAP_BYTES) > 0) {
      text.append("; live heap: ").append(Units.bytes(run.get(Figure.LIVE_HEAP_BYTES)));
    }
    if (run.get(Figure.HEAP_ENTRIES) + run.get(Figure.SPILLED_ENTRIES) > 0) {
      text.append(
          String.format(
              "%n  %s entries (%s) on the heap, %s (%s) spilled; %s of managed memory with %s"
                  + " reads, %s of files with %s",
              Units.count(run.get(Figure.HEAP_ENTRIES)),
              Units.bytes(run.get(Figure.HEAP_BYTES)),
              Units.count(run.get(Figure.SPILLED_ENTRIES)),
              Units.bytes(run.get(Figure.SPILLED_BYTES)),
              Units.bytes(run.get(Figure.MANAGED_MEMORY_BYTES)),
              Units.count(run.get(Figure.MANAGED_MEMORY_READS)),
              Units.bytes(run.get(Figure.FILE_BYTES)),
              Units.count(run.get(Figure.FILE_READS))));
    }
    return text.toString();
  }
}
