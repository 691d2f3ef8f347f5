package io.spillway.async;

import static java.util.Objects.requireNonNull;

import io.spillway.table.Tiers;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateExecutionController;
import org.jspecify.annotations.Nullable;

/**
 * Resumes paused records, oldest first, from the task's mailbox.
 *
 * <p>Flink's controller keeps a key to one record at a time, bounds the records in flight, and
 * waits for them before a watermark or a barrier. All of that goes by a record's context, which is
 * held here while it pauses. The controller's buffer of requests is not used: it would start no
 * read until a batch is full or a second has passed.
 */
@Internal
public final class Scheduler<K> {
  /** Enough reads in flight to keep a disk busy. */
  private static final int MAX_PAUSED = 256;

  /** A record waits no longer while others keep the task busy. */
  private static final long MAX_PAUSE_NANOS = 2_000_000;

  final Namespaces namespaces = new Namespaces();

  private final Tiers tiers;
  private final ArrayDeque<OpenRecord> paused = new ArrayDeque<>();
  private final Consumer<OpenRecord> schedule = this::schedule;
  private @Nullable StateExecutionController<K> controller;
  private @Nullable OpenRecord current;
  private boolean hasMail;
  private boolean hasHadInput;

  public Scheduler(Tiers tiers) {
    this.tiers = tiers;
  }

  /** No record pauses before this. */
  public void start(StateExecutionController<K> newController) {
    controller = newController;
  }

  /** Follows the controller's context. */
  public void switchTo(@Nullable RecordContext<K> context) {
    current = context == null ? null : (OpenRecord) context.getExtra();
    if ((tiers.meetsDisk() || !paused.isEmpty())
        && current == null
        && context != null
        && controller != null) {
      current = new OpenRecord(context, namespaces, schedule);
      context.setExtra(current);
      hasHadInput = true;
    }
  }

  public boolean hasPausedRecords() {
    return !paused.isEmpty();
  }

  /** The record that makes a call, or null if its calls simply run. */
  @Nullable OpenRecord caller() {
    OpenRecord record = current;
    // A record that holds its key runs as a callback, which is a second reference to its context.
    if (record != null && !record.isScheduled && record.context.getReferenceCount() < 2) {
      record.stopPausing();
      finishAll();
    }
    return record;
  }

  private void schedule(OpenRecord record) {
    record.isScheduled = true;
    record.context.retain();
    pause(record);
  }

  private void pause(OpenRecord record) {
    record.pausedAtNanos = tiers.nanos.getAsLong();
    paused.add(record);
    sendMail();
  }

  /** There is one for as long as a record pauses, since whoever waits for that only takes mail. */
  private void sendMail() {
    if (!hasMail && !paused.isEmpty()) {
      hasMail = true;
      requireNonNull(controller)
          .getMailboxExecutor()
          .execute(this::resumeDue, "Spillway: resume records");
    }
  }

  /**
   * The task takes one input between two mails. If it had none, waiting for the disk costs nothing.
   */
  private void resumeDue() {
    boolean isIdle = !hasHadInput;
    hasHadInput = false;
    hasMail = false;
    sendMail();
    Object[] interrupted = namespaces.save();
    long dueAtNanos = tiers.nanos.getAsLong() - MAX_PAUSE_NANOS;
    for (int left = paused.size(); left > 0 && !paused.isEmpty(); left--) {
      if (!isIdle
          && paused.size() <= MAX_PAUSED
          && paused.getFirst().pausedAtNanos - dueAtNanos > 0) {
        break;
      }
      isIdle = false;
      resume(paused.remove());
    }
    namespaces.restore(interrupted);
  }

  /** Lets a caller that has not waited for its key see all that came before it. */
  private void finishAll() {
    StateExecutionController<K> started = requireNonNull(controller);
    RecordContext<K> caller = started.getCurrentContext();
    Object[] callers = namespaces.save();
    while (!paused.isEmpty()) {
      resume(paused.remove());
    }
    started.setCurrentContext(caller);
    namespaces.restore(callers);
  }

  @SuppressWarnings("unchecked")
  private void resume(OpenRecord record) {
    requireNonNull(controller).setCurrentContext((RecordContext<K>) record.context);
    if (record.resume()) {
      record.isScheduled = false;
      record.context.release();
    } else {
      pause(record);
    }
  }
}
