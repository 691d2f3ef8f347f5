package io.spillway.batch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where the task's thread leaves records and the {@link Courier} takes batches. The ring fills
 * again while a batch is on its way.
 *
 * <p>The task's thread may block here, because the courier needs nothing from the task's mailbox.
 */
final class BatchQueue<T> {
  private final Limits limits;
  private final Ring<Waiting<T>> ring;
  private long bytes;

  /** The next record does not fit the bytes that are left. */
  private boolean overflowing;

  private boolean flushing;
  private boolean sending;
  private @Nullable Throwable failure;

  BatchQueue(Limits limits) {
    this.limits = limits;
    ring = new Ring<>(limits.capacity);
  }

  /** Waits until there is room. */
  synchronized void put(T record, long recordBytes) throws IOException, InterruptedException {
    throwIfFailed();
    while (ring.isFull() || (!ring.isEmpty() && recordBytes > limits.maxBytes - bytes)) {
      overflowing = !ring.isFull();
      awaitCourier();
    }
    boolean first = ring.isEmpty();
    ring.add(new Waiting<>(record, recordBytes));
    bytes += recordBytes;
    if (first || isFull()) {
      notifyAll();
    }
  }

  /** Waits until every record has been sent. */
  synchronized void flush() throws IOException, InterruptedException {
    throwIfFailed();
    flushing = true;
    while (sending || !ring.isEmpty()) {
      awaitCourier();
    }
    flushing = false;
  }

  /** Waits until a batch is due. {@link #sent} or {@link #fail} must follow. */
  synchronized Batch<T> take() throws InterruptedException {
    for (long nanos = nanosUntilDue(); nanos > 0; nanos = nanosUntilDue()) {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
    }
    boolean full = isFull();
    long bytesBefore = bytes;
    List<T> records = new ArrayList<>();
    while (!ring.isEmpty() && records.size() < ring.usableSize()) {
      Waiting<T> next = ring.remove();
      records.add(next.record);
      bytes -= next.bytes;
    }
    overflowing = false;
    sending = true;
    notifyAll();
    return new Batch<>(records, bytesBefore - bytes, full);
  }

  /** Says that the last batch is safe, and sets the reserve for the next. */
  synchronized void sent(int reserve) {
    ring.setReserve(reserve);
    sending = false;
    notifyAll();
  }

  /** From now on no record is taken and no flush ends, so no checkpoint passes the unsent ones. */
  synchronized void fail(Throwable cause) {
    failure = cause;
    notifyAll();
  }

  synchronized void throwIfFailed() throws IOException {
    if (failure != null) {
      throw new IOException("The batching sink has failed: " + failure.getMessage(), failure);
    }
  }

  synchronized int usableSize() {
    return ring.usableSize();
  }

  private boolean isFull() {
    return ring.isFull() || overflowing || bytes >= limits.maxBytes;
  }

  private long nanosUntilDue() {
    if (ring.isEmpty()) {
      return Long.MAX_VALUE;
    }
    long waitedNanos = System.nanoTime() - ring.oldest().sinceNanos;
    return flushing || isFull() ? 0 : limits.lingerNanos - waitedNanos;
  }

  @SuppressWarnings("WaitNotInLoop") // Its callers loop.
  private void awaitCourier() throws IOException, InterruptedException {
    notifyAll();
    wait();
    throwIfFailed();
  }

  private static final class Waiting<T> {
    final T record;
    final long bytes;
    final long sinceNanos = System.nanoTime();

    Waiting(T record, long bytes) {
      this.record = record;
      this.bytes = bytes;
    }
  }
}
