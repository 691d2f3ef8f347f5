package io.spillway.async;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.apache.flink.runtime.asyncprocessing.RecordContext;

/**
 * A record or a timer that may pause for the disk. From its first call that must wait, its state
 * calls and their callbacks queue up as steps. They run in the order that they would have had on a
 * synchronous backend: what a step adds comes before the steps after it.
 *
 * <p>Pins, and the care for open iterators, last until the backend's key changes. So a record that
 * has got an iterator, or shares an object with state, pauses no more.
 */
final class OpenRecord {
  final RecordContext<?> context;

  /** Whether the scheduler has it in its queue or is running it, and so holds its context. */
  boolean isScheduled;

  long pausedAtNanos;

  private final Namespaces namespaces;
  private final Consumer<OpenRecord> schedule;

  /** While a step runs, only those that it has added. */
  private ArrayDeque<Queued> steps = new ArrayDeque<>(2);

  private boolean mayPause = true;
  private boolean hasCalled;

  OpenRecord(RecordContext<?> context, Namespaces namespaces, Consumer<OpenRecord> schedule) {
    this.context = context;
    this.namespaces = namespaces;
    this.schedule = schedule;
  }

  /** Notes a call, and tells whether it is the record's first. */
  boolean noteCall() {
    boolean isFirst = !hasCalled;
    hasCalled = true;
    return isFirst;
  }

  boolean mayPause() {
    return mayPause;
  }

  boolean hasSteps() {
    return !steps.isEmpty();
  }

  void add(Step step) {
    steps.add(new Queued(step, namespaces.save()));
    if (!isScheduled) {
      schedule.accept(this);
    }
  }

  /** Runs the steps that it has, however long the disk takes, and lets no later one wait. */
  void stopPausing() {
    mayPause = false;
    if (hasSteps()) {
      Object[] callers = namespaces.save();
      resume();
      namespaces.restore(callers);
    }
  }

  /**
   * Runs steps until one has to wait. True if none is left. Its context must be the current one.
   */
  boolean resume() {
    ArrayDeque<Queued> rest = steps;
    ArrayDeque<Queued> added = new ArrayDeque<>(2);
    steps = added;
    for (Queued next = rest.peek(); next != null; next = rest.peek()) {
      namespaces.restore(next.namespaces);
      if (mayPause && !next.step.prefetch()) {
        break;
      }
      rest.remove().step.run();
      while (!added.isEmpty()) {
        rest.addFirst(added.removeLast());
      }
    }
    steps = rest;
    return rest.isEmpty();
  }

  private static final class Queued {
    final Step step;
    final Object[] namespaces;

    Queued(Step step, Object[] namespaces) {
      this.step = step;
      this.namespaces = namespaces;
    }
  }
}
