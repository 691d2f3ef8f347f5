package io.spillway.upkeep;

import io.spillway.bridge.Directive;
import io.spillway.snapshot.Views;
import io.spillway.table.AccessCounters;
import io.spillway.table.Spillable;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import java.util.ArrayDeque;
import java.util.stream.LongStream;

/** Carries out Rust's plans, in slices of about a millisecond, under the lock of {@link Tiers}. */
final class SpillLoadManager {
  private static final long SLICE_NANOS = 1_000_000;

  /**
   * A lap that finds every entry in use frees nothing, and may be long. It is not waited for beyond
   * this.
   */
  private static final long FRUITLESS_NANOS = 10_000_000;

  private static final int RECORDS_BETWEEN_CLOCK_READS = 32;
  private static final int TURNS_BETWEEN_CLOCK_READS = 16;

  /** After this many, even the busiest entry is cold. */
  private static final int MAX_LAPS_PER_STEP = 17;

  private final Tiers tiers;
  private final TableRegistry tables;
  private final Views views;
  private final ArrayDeque<Step> plan = new ArrayDeque<>();
  private Directive.Work plannedWork = Directive.Work.REST;
  private long sliceStartNanos;
  private long maxSliceNanos;
  private long owedBytes;
  private long freedAtNanos;
  private int loadChecks;

  SpillLoadManager(Tiers tiers, TableRegistry tables, Views views) {
    this.tiers = tiers;
    this.tables = tables;
    this.views = views;
  }

  /**
   * True if there was anything to work on. A slice grows for what is owed, but only up to {@code
   * maxNanos}.
   */
  boolean runSlice(Directive directive, long maxNanos) {
    if (directive.work != plannedWork) {
      plannedWork = directive.work;
      plan.clear();
    }
    if (directive.work == Directive.Work.REST) {
      return false;
    }
    sliceStartNanos = tiers.nanos.getAsLong();
    maxSliceNanos = maxNanos;
    owedBytes = directive.owedBytes;
    freedAtNanos = sliceStartNanos;
    try {
      switch (directive.work) {
        case PARK:
          return park();
        case EVICT:
          return evict();
        default:
          return load();
      }
    } finally {
      tiers.addMoveNanos(tiers.nanos.getAsLong() - sliceStartNanos);
    }
  }

  private boolean park() {
    boolean parked = false;
    while (!(parked && isSliceOver())) {
      long freedBytes = views.parkOneBatch();
      if (freedBytes < 0) {
        break;
      }
      owedBytes -= freedBytes;
      parked = true;
    }
    return parked;
  }

  private boolean evict() {
    if (park() && isSliceOver()) {
      return true;
    }
    planIfNeeded();
    boolean worked = false;
    for (Step step = plan.peek(); step != null && !(worked && isSliceOver()); step = plan.peek()) {
      int interrupted = tiers.store.activity.interruptFor(step.state);
      long bytesBefore = tiers.ledger.bytes();
      for (int turn = 0;
          turn < TURNS_BETWEEN_CLOCK_READS && tiers.ledger.bytes() == bytesBefore && step.hasWork();
          turn++) {
        step.visitsLeft -= step.source.evictSome();
      }
      tiers.store.activity.resume(interrupted);
      long freedBytes = bytesBefore - tiers.ledger.bytes();
      if (freedBytes > 0) {
        freedAtNanos = tiers.nanos.getAsLong();
      } else if (tiers.nanos.getAsLong() - freedAtNanos > FRUITLESS_NANOS) {
        owedBytes = 0;
      }
      step.bytesLeft -= freedBytes;
      owedBytes -= freedBytes;
      if (!step.hasWork()) {
        plan.remove();
      }
      worked = true;
    }
    return worked;
  }

  private boolean load() {
    tiers.admitCached();
    planIfNeeded();
    boolean worked = false;
    for (Step step = plan.peek();
        step != null && tiers.hasRoom() && !(worked && isSliceOver());
        step = plan.peek()) {
      int interrupted = tiers.store.activity.interruptFor(step.state);
      long loadedBytes = step.source.loadSome(step.bytesLeft, this::mustStopLoading);
      tiers.store.activity.resume(interrupted);
      step.bytesLeft -= loadedBytes;
      if (loadedBytes < 0 || step.bytesLeft <= 0) {
        plan.remove();
      }
      worked = true;
    }
    return worked;
  }

  private boolean mustStopLoading() {
    return !tiers.hasRoom() || (++loadChecks % RECORDS_BETWEEN_CLOCK_READS == 0 && isSliceOver());
  }

  private boolean isSliceOver() {
    return tiers.nanos.getAsLong() - sliceStartNanos
        > (owedBytes > 0 ? maxSliceNanos : SLICE_NANOS);
  }

  private void planIfNeeded() {
    if (!plan.isEmpty()) {
      return;
    }
    LongStream.Builder accounts = LongStream.builder();
    for (AccessCounters counters : tables.states().keySet()) {
      accounts
          .add(counters.state)
          .add(tables.spillable(counters.state).evictableBytes())
          .add(counters.takeUnplanned());
    }
    long[] steps = tiers.store.plan(accounts.build().toArray());
    for (int i = 0; i < steps.length; i += 2) {
      plan.add(new Step((int) steps[i], tables.spillable((int) steps[i]), steps[i + 1]));
    }
  }

  /** What is left of one source's part in the plan. */
  private static final class Step {
    final int state;
    final Spillable source;
    long bytesLeft;
    long visitsLeft;

    Step(int state, Spillable source, long bytes) {
      this.state = state;
      this.source = source;
      bytesLeft = bytes;
      visitsLeft = MAX_LAPS_PER_STEP * source.places();
    }

    boolean hasWork() {
      return bytesLeft > 0 && visitsLeft > 0 && source.evictableBytes() > 0;
    }
  }
}
