package io.spillway.bridge;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes a store on a thread of its own. Deleting files can take minutes on a saturated disk, and
 * Flink ends a TaskManager whose task does not stop in time. The thread's stack keeps the native
 * library loaded until it is done.
 */
final class Closer {
  private static final Logger LOG = LoggerFactory.getLogger(Closer.class);

  /** A chain may have many stores, and Flink's default allows it three minutes. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private Closer() {}

  static void close(String name, Runnable closing) {
    close(name, closing, PATIENCE);
  }

  /** An interrupt does not shorten the wait: the next task may need the memory and the quota. */
  static void close(String name, Runnable closing, Duration patience) {
    Thread thread = new Thread(closing, "spillway-close");
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler(
        (ended, failure) -> LOG.warn("Spillway could not release the store of {}.", name, failure));
    thread.start();
    long deadlineNanos = System.nanoTime() + patience.toNanos();
    boolean wasInterrupted = false;
    while (thread.isAlive() && deadlineNanos - System.nanoTime() > 0) {
      try {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
      } catch (InterruptedException e) {
        wasInterrupted = true;
      }
    }
    if (thread.isAlive()) {
      LOG.warn(
          "The disk is slow to delete the spill files of {}. That goes on in the background, and"
              + " they take their space until then.",
          name);
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
