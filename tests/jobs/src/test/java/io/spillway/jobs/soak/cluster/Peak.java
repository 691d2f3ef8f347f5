package io.spillway.jobs.soak.cluster;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;

/** The highest value of a figure that a thread of its own keeps reading. */
final class Peak implements AutoCloseable {
  private final AtomicLong highest = new AtomicLong();
  private final FutureTask<Void> sampling;
  private volatile boolean closed;

  Peak(long intervalMillis, Callable<Long> figure) {
    sampling =
        new FutureTask<>(
            () -> {
              while (!closed) {
                highest.accumulateAndGet(figure.call(), Math::max);
                Thread.sleep(intervalMillis);
              }
              return null;
            });
    new Thread(sampling, "peak").start();
  }

  long get() {
    return highest.get();
  }

  /** Throws if a reading has failed, since the peak could have come after it. */
  @Override
  public void close() throws InterruptedException, ExecutionException {
    closed = true;
    sampling.get();
  }
}
