package io.spillway.tier;

import io.spillway.bridge.Directive;
import java.util.ArrayDeque;
import java.util.stream.LongStream;

/** Carries out Rust's plans, in slices of about a millisecond, under the lock of {@link Tiers}. */
final class Mover {
  private static final long SLICE_NANOS = 1_000_000;
  private static final int RECORDS_BETWEEN_CLOCK_READS = 32;

  /** One lap of the clock clears the referenced flags, and the next finds what stayed cold. */
  private static final int MAX_LAPS_PER_STEP = 3;

  private final Tiers tiers;
  private final ArrayDeque<Step> plan = new ArrayDeque<>();
  private Directive.Work plannedWork = Directive.Work.REST;
  private long sliceStartNanos;
  private long owedBytes;
  private int loadChecks;
  private long busyNanos;

  Mover(Tiers tiers) {
    this.tiers = tiers;
  }

  long busyNanos() {
    return busyNanos;
  }

  /** True if there was anything to work on. */
  boolean runSlice(Directive directive) {
    if (directive.work != plannedWork) {
      plannedWork = directive.work;
      plan.clear();
    }
    if (directive.work == Directive.Work.REST) {
      return false;
    }
    sliceStartNanos = System.nanoTime();
    owedBytes = directive.owedBytes;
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
      busyNanos += System.nanoTime() - sliceStartNanos;
    }
  }

  private boolean park() {
    boolean parked = false;
    for (FrozenView view : tiers.views) {
      while (!(parked && isSliceOver()) && view.hasObjects()) {
        owedBytes -= view.parkOneBatch();
        parked = true;
      }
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
      long bytesBefore = tiers.ledger.bytes();
      step.visitsLeft -= step.source.evictSome();
      long freedBytes = bytesBefore - tiers.ledger.bytes();
      step.bytesLeft -= freedBytes;
      owedBytes -= freedBytes;
      if (step.bytesLeft <= 0 || step.visitsLeft <= 0 || step.source.evictableBytes() == 0) {
        plan.remove();
      }
      worked = true;
    }
    return worked;
  }

  private boolean load() {
    tiers.ring.admitAll();
    planIfNeeded();
    boolean worked = false;
    for (Step step = plan.peek();
        step != null && tiers.hasRoom() && !(worked && isSliceOver());
        step = plan.peek()) {
      long loadedBytes = step.source.loadSome(step.bytesLeft, this::mustStopLoading);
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
    return owedBytes <= 0 && System.nanoTime() - sliceStartNanos > SLICE_NANOS;
  }

  private void planIfNeeded() {
    if (!plan.isEmpty()) {
      return;
    }
    LongStream.Builder accounts = LongStream.builder();
    tiers
        .movables()
        .forEach(
            source ->
                accounts.add(source.id()).add(source.evictableBytes()).add(source.takeAccesses()));
    long[] steps = tiers.store.plan(accounts.build().toArray());
    for (int i = 0; i < steps.length; i += 2) {
      plan.add(new Step(tiers.movable((int) steps[i]), steps[i + 1]));
    }
  }

  /** What is left of one source's part in the plan. */
  private static final class Step {
    final Movable source;
    long bytesLeft;
    long visitsLeft;

    Step(Movable source, long bytes) {
      this.source = source;
      bytesLeft = bytes;
      visitsLeft = MAX_LAPS_PER_STEP * source.places();
    }
  }
}
