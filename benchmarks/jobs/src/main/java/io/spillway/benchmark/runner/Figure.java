package io.spillway.benchmark.runner;

import java.util.Locale;

/** What a run measures. Counts and times are of the timed phase, and sizes of its end. */
public enum Figure {
  /** Records a second. */
  RATE,
  FIRST_HALF_RATE,
  SECOND_HALF_RATE,

  /** The standard deviation of the rates of its quarter seconds. Not of a bounded run. */
  RATE_DEVIATION,

  RECORDS,
  P999_NANOS,
  WORST_NANOS,
  GC_MILLIS_PER_SECOND,

  /** The time for which a virtual machine's host kept a ready core waiting, summed over cores. */
  STOLEN_MILLIS_PER_SECOND,

  CHECKPOINTS,
  FILL_SECONDS,

  /** From the submission of a job with a checkpoint to the end of its first record. */
  RESTORE_MILLIS,

  /** The most anonymous resident memory in the whole run. */
  PEAK_MEMORY_BYTES,

  /** The most that the working directory took on disk in the whole run, without checkpoints. */
  PEAK_DISK_BYTES,

  /** What the job added to the live heap. Only measured where a premise needs it. */
  LIVE_HEAP_BYTES,

  /** What the machine had left. Only measured where memory is taken away. */
  FREE_MEMORY_BYTES,

  // Spillway's gauges, summed over the job.
  HEAP_BYTES,
  HEAP_ENTRIES,
  SPILLED_BYTES,
  SPILLED_ENTRIES,
  MANAGED_MEMORY_BYTES,
  INDEX_BYTES,
  FILE_BYTES,
  BATCH_SIZE,
  MANAGED_MEMORY_READS,
  FILE_READS;

  /** Returns the name in a results file. */
  String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
