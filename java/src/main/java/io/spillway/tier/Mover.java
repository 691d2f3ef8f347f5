package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.Directive;
import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import java.util.ArrayDeque;
import java.util.stream.LongStream;

/** Carries out Rust's plans, in slices of about a millisecond, under the lock of {@link Tiers}. */
final class Mover {
  private static final long SLICE_NANOS = 1_000_000;
  private static final int RECORDS_BETWEEN_CLOCK_READS = 32;

  /** One lap of the clock clears the referenced flags, and the next finds what stayed cold. */
  private static final int MAX_LAPS_PER_STEP = 3;

  private final Tiers tiers;
  private Directive.Work plannedWork = Directive.Work.REST;
  private final ArrayDeque<Step> plan = new ArrayDeque<>();
  private long sliceStartNanos;
  private long owedBytes;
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
        owedBytes -= view.parkOneSegment();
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
      Partition partition = step.partition;
      long bytesBefore = partition.hot.bytes();
      step.visitsLeft -=
          partition.hot.sweep((segment, slot) -> partition.table.evict(partition, segment, slot));
      long freedBytes = bytesBefore - partition.hot.bytes();
      step.bytesLeft -= freedBytes;
      owedBytes -= freedBytes;
      if (step.bytesLeft <= 0 || step.visitsLeft <= 0 || partition.hot.size() == 0) {
        plan.remove();
      }
      worked = true;
    }
    return worked;
  }

  private boolean load() {
    tiers.ring.admitAll();
    planIfNeeded();
    int loaded = 0;
    for (Step step = plan.peek(); step != null; step = plan.peek()) {
      Partition partition = step.partition;
      RecordBatch batch = new RecordBatch(tiers.store.peek(partition.id));
      while (step.bytesLeft > 0 && batch.next()) {
        if (!tiers.hasRoom() || (++loaded % RECORDS_BETWEEN_CLOCK_READS == 0 && isSliceOver())) {
          return loaded > 0;
        }
        partition.table.load(partition, batch);
        step.bytesLeft -= batch.keyLength() + batch.valueLength();
      }
      if (step.bytesLeft <= 0 || !partition.stored) {
        plan.remove();
      }
      if (isSliceOver()) {
        break;
      }
    }
    return loaded > 0;
  }

  private boolean isSliceOver() {
    return owedBytes <= 0 && System.nanoTime() - sliceStartNanos > SLICE_NANOS;
  }

  private void planIfNeeded() {
    if (!plan.isEmpty()) {
      return;
    }
    LongStream.Builder accounts = LongStream.builder();
    for (StateTable<?, ?, ?> table : tiers.tables.values()) {
      table
          .partitions()
          .forEach(
              partition -> {
                accounts
                    .add(partition.id)
                    .add(partition.hot.size() == 0 ? 0 : partition.hot.bytes())
                    .add(partition.accesses);
                partition.accesses = 0;
              });
    }
    long[] steps = tiers.store.plan(accounts.build().toArray());
    for (int i = 0; i < steps.length; i += 2) {
      int id = (int) steps[i];
      StateTable<?, ?, ?> table = requireNonNull(tiers.tables.get(NativeStore.stateOf(id)));
      plan.add(new Step(table.partition(NativeStore.groupOf(id)), steps[i + 1]));
    }
  }

  /** What is left of one partition's part in the plan. */
  private static final class Step {
    final Partition partition;
    long bytesLeft;
    long visitsLeft;

    Step(Partition partition, long bytes) {
      this.partition = partition;
      bytesLeft = bytes;
      visitsLeft = MAX_LAPS_PER_STEP * partition.hot.slots();
    }
  }
}
