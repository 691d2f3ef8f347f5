package io.spillway.foreign;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.ExceptionUtils;

/** Waits for the threads that download and read ahead. */
final class Workers {
  private Workers() {}

  /** Throws what the work has thrown. */
  static <T> T await(Future<T> work) throws IOException {
    try {
      return work.get();
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrowIOException(requireNonNull(e.getCause()));
      throw new AssertionError(e);
    }
  }

  static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("The restore was cancelled.");
  }

  /** Returns only once they have ended, since the caller then frees what they use. */
  static void stop(ExecutorService threads) {
    threads.shutdownNow();
    boolean wasInterrupted = false;
    while (!threads.isTerminated()) {
      try {
        threads.awaitTermination(1, TimeUnit.DAYS);
      } catch (InterruptedException e) {
        wasInterrupted = true;
      }
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
