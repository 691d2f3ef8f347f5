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
  private static final long RESTING_DELAY_NANOS = 200_000_000;

  /** How long urgent work may make a slice. What is left of it waits for the next mail. */
  private static final long URGENT_SLICE_NANOS = 15_000_000;

  /**
   * After a slice that leaves work, records have the task for this long. Its other operators wait
   * too, since it would run the mail of them all before it took another record.
   */
  private static final long RECORDS_TURN_NANOS = 1_000_000;

  /** A little longer, so that those which have waited go first. */
  private static final long WORKING_DELAY_NANOS = RECORDS_TURN_NANOS + 100_000;

  private static final ThreadLocal<Long> RECORDS_TURN_END_NANOS =
      ThreadLocal.withInitial(System::nanoTime);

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
    schedule(RESTING_DELAY_NANOS);
  }

  @Override
  public void close() {
    mailbox = null;
    if (nextMail != null) {
      nextMail.cancel(false);
    }
  }

  private void schedule(long delayNanos) {
    MailboxExecutor target = mailbox;
    if (target != null) {
      nextMail = monitor.schedule(() -> send(target), delayNanos);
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
    if (Thread.currentThread() != taskThread || mailbox == null) {
      return;
    }
    long waitNanos = RECORDS_TURN_END_NANOS.get() - System.nanoTime();
    if (waitNanos > 0) {
      schedule(waitNanos);
    } else if (upkeep.pause(URGENT_SLICE_NANOS)) {
      schedule(WORKING_DELAY_NANOS);
      RECORDS_TURN_END_NANOS.set(System.nanoTime() + RECORDS_TURN_NANOS);
    } else {
      schedule(RESTING_DELAY_NANOS);
    }
  }
}
