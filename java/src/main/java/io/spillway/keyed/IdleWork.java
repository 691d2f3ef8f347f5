package io.spillway.keyed;

import io.spillway.heap.HeapStatusMonitor;
import io.spillway.upkeep.Upkeep;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.runtime.execution.Environment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a task that gets no records spill and load all the same: the monitor's thread sends it mail,
 * and the mail does one slice of work on the task thread.
 */
final class IdleWork implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IdleWork.class);
  private static final long RESTING_DELAY_MS = 200;

  /** As long as a slice, so that other operators of the chain keep half of the thread. */
  private static final long WORKING_DELAY_MS = 1;

  private final Thread taskThread = Thread.currentThread();
  private final Upkeep upkeep;
  private final HeapStatusMonitor.Lease monitor;
  private @Nullable MailboxExecutor mailbox;
  private @Nullable ScheduledFuture<?> nextMail;

  IdleWork(Upkeep upkeep, HeapStatusMonitor.Lease monitor) {
    this.upkeep = upkeep;
    this.monitor = monitor;
  }

  void start(Environment environment) {
    try {
      mailbox = environment.getMainMailboxExecutor();
    } catch (UnsupportedOperationException | NullPointerException e) {
      LOG.debug("This environment has no mailbox, so state moves only while it is used.", e);
    }
    schedule(RESTING_DELAY_MS);
  }

  @Override
  public void close() {
    mailbox = null;
    if (nextMail != null) {
      nextMail.cancel(false);
    }
  }

  private void schedule(long delayMs) {
    MailboxExecutor target = mailbox;
    if (target != null) {
      nextMail = monitor.schedule(() -> send(target), delayMs);
    }
  }

  private void send(MailboxExecutor target) {
    try {
      target.execute(this::work, "Spillway: move state between tiers");
    } catch (RejectedExecutionException e) {
      LOG.debug("The task is ending, and takes no more mail.", e);
    }
  }

  private void work() {
    // Test harnesses have mailboxes that run mail on the sender's thread.
    if (Thread.currentThread() == taskThread && mailbox != null) {
      schedule(upkeep.pause() ? WORKING_DELAY_MS : RESTING_DELAY_MS);
    }
  }
}
