package io.spillway.benchmark.runner;

import java.util.SplittableRandom;
import java.util.function.LongSupplier;

/**
 * Counts and times the records of one source subtask, on its thread.
 *
 * <p>Reading the clock costs as much as a fast record. So single records are timed at random
 * distances, which gives the percentiles, and the stretches between them are timed as wholes. No
 * moment is left out, so the longest of all these times bounds the worst record from above.
 */
public final class Meter {
  private final Dial dial;
  private final LongSupplier clock;
  private final SplittableRandom random = new SplittableRandom(1);
  private long steps;
  private long records;
  private long lastNanos;
  private int untilClock = 1;
  private boolean timingOne;

  /** Creates a meter that the trial in this JVM reads. */
  public Meter() {
    this(Dials.OF_THIS_JVM.add(), System::nanoTime);
  }

  Meter(Dial dial, LongSupplier clock) {
    this.dial = dial;
    this.clock = clock;
    lastNanos = clock.getAsLong();
  }

  /** Counts a step that emitted a record, after the record has been through the chain. */
  public void emitted() {
    steps++;
    records++;
    if (--untilClock == 0) {
      readClock();
    }
  }

  /** Counts a long step as {@code count} records, and shows it at once. */
  public void emitted(int count) {
    steps++;
    records += count;
    readClock();
  }

  /** Counts a step whose record belongs to another subtask. */
  public void skipped() {
    steps++;
  }

  private void readClock() {
    long now = clock.getAsLong();
    dial.show(steps, records, now, now - lastNanos, timingOne);
    lastNanos = now;
    // A fixed distance could fall in step with a backend's periodic work, and always miss it.
    int untimed = timingOne ? random.nextInt(2 * dial.stride() - 1) : 0;
    timingOne = untimed == 0;
    untilClock = Math.max(1, untimed);
  }
}
