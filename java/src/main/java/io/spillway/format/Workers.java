package io.spillway.format;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;

/** Runs the threads that transfer a snapshot's files, and waits for them. */
@Internal
public final class Workers {
  private Workers() {}

  /**
   * Does all the work, on up to so many threads, and throws the first failure.
   *
   * @param streams is closed after a failure, so that the other threads end soon
   */
  public static void run(
      String name, int threads, List<ThrowingRunnable<IOException>> work, Closeable streams)
      throws IOException {
    if (threads == 1 || work.size() <= 1) {
      for (ThrowingRunnable<IOException> each : work) {
        each.run();
      }
      return;
    }
    ExecutorService pool = Executors.newFixedThreadPool(threads, new ExecutorThreadFactory(name));
    CompletionService<Boolean> ended = new ExecutorCompletionService<>(pool);
    int left = work.size();
    try {
      for (ThrowingRunnable<IOException> each : work) {
        var unused =
            ended.submit(
                () -> {
                  each.run();
                  return true;
                });
      }
      for (; left > 0; left--) {
        await(ended.take());
      }
    } catch (InterruptedException e) {
      throw interrupted();
    } finally {
      pool.shutdownNow();
      if (left > 0) {
        IOUtils.closeQuietly(streams);
      }
      stop(pool);
    }
  }

  /** Throws what the work has thrown. */
  public static <T> T await(Future<T> work) throws IOException {
    try {
      return work.get();
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrowIOException(requireNonNull(e.getCause()));
      throw new AssertionError(e);
    }
  }

  public static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("The transfer was cancelled.");
  }

  /** Returns only once they have ended, since the caller then frees what they use. */
  public static void stop(ExecutorService threads) {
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
