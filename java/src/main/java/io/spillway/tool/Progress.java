package io.spillway.tool;

import io.spillway.size.Sizes;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Says every few seconds how much of the snapshot has been read. Short work prints nothing. */
final class Progress {
  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final long totalBytes;
  private final PrintStream out;
  private final LongSupplier clockNanos;
  private long readBytes;
  private long lastLineNanos;

  Progress(long totalBytes, PrintStream out, LongSupplier clockNanos) {
    this.totalBytes = Math.max(1, totalBytes);
    this.out = out;
    this.clockNanos = clockNanos;
    lastLineNanos = clockNanos.getAsLong();
  }

  /** For a part of the work that knows how much it has done in all. */
  LongConsumer part() {
    AtomicLong done = new AtomicLong();
    return bytes -> advance(bytes - done.getAndSet(bytes));
  }

  void advance(long bytes) {
    readBytes += bytes;
    long nowNanos = clockNanos.getAsLong();
    if (nowNanos - lastLineNanos >= INTERVAL_NANOS) {
      lastLineNanos = nowNanos;
      out.println("Read " + 100 * readBytes / totalBytes + "% of " + Sizes.format(totalBytes));
    }
  }
}
