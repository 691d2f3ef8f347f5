package io.spillway.benchmark.runner;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import org.HdrHistogram.SingleWriterRecorder;

/** The side of a {@link Meter} that other threads see. It moves whenever that reads the clock. */
final class Dial {
  static final int SIGNIFICANT_DIGITS = 2;

  final AtomicLong steps = new AtomicLong();
  final AtomicLong records = new AtomicLong();
  final AtomicLong movedAtNanos = new AtomicLong();
  final LongAccumulator longestNanos = new LongAccumulator(Math::max, 0);
  final SingleWriterRecorder recordNanos = new SingleWriterRecorder(SIGNIFICANT_DIGITS);

  private volatile int stride = 64;

  void show(long stepCount, long recordCount, long now, long elapsedNanos, boolean oneRecord) {
    steps.lazySet(stepCount);
    records.lazySet(recordCount);
    movedAtNanos.lazySet(now);
    longestNanos.accumulate(elapsedNanos);
    if (oneRecord) {
      recordNanos.recordValue(elapsedNanos);
    }
  }

  /** Returns the mean number of records for each that is timed singly. */
  int stride() {
    return stride;
  }

  void setStride(int stride) {
    this.stride = stride;
  }
}
