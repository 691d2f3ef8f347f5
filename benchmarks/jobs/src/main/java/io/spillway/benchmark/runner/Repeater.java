package io.spillway.benchmark.runner;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.function.RunnableWithException;

/** Does something now and at every interval, on a thread of its own. A late turn starts at once. */
final class Repeater {
  private final CountDownLatch stop = new CountDownLatch(1);
  private final FutureTask<Boolean> task;

  Repeater(String name, Duration interval, RunnableWithException action) {
    task = new FutureTask<>(() -> repeat(interval, action));
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
  }

  private boolean repeat(Duration interval, RunnableWithException action) throws Exception {
    long due;
    do {
      due = System.nanoTime() + interval.toNanos();
      action.run();
    } while (!stop.await(due - System.nanoTime(), TimeUnit.NANOSECONDS));
    return true;
  }

  /** Waits for the turn that is under way, and throws if any has failed. */
  void finish() throws Exception {
    stop.countDown();
    task.get();
  }
}
