package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Arguments;
import java.util.List;
import java.util.Locale;

/** How much state a scenario has, and how much memory the backends get for it. */
public final class Sizes {
  /** The options that replace a scenario's sizes. */
  static final List<String> OPTIONS =
      List.of("keys", "heap-mb", "hashmap-heap-mb", "managed-mb", "slots");

  /** The amount of state, in whatever the workload counts. */
  public final int keys;

  public final int heapMegabytes;
  public final int hashmapHeapMegabytes;
  public final int managedMegabytes;

  /** The slots of the one TaskManager, which share its memory and the keys. */
  public final int slots;

  /** Creates sizes for one slot. */
  public Sizes(int keys, int heapMegabytes, int hashmapHeapMegabytes, int managedMegabytes) {
    this(keys, heapMegabytes, hashmapHeapMegabytes, managedMegabytes, 1);
  }

  private Sizes(
      int keys, int heapMegabytes, int hashmapHeapMegabytes, int managedMegabytes, int slots) {
    this.keys = keys;
    this.heapMegabytes = heapMegabytes;
    this.hashmapHeapMegabytes = hashmapHeapMegabytes;
    this.managedMegabytes = managedMegabytes;
    this.slots = slots;
  }

  /** Returns the same sizes, divided among {@code count} slots. */
  public Sizes inSlots(int count) {
    return new Sizes(keys, heapMegabytes, hashmapHeapMegabytes, managedMegabytes, count);
  }

  Sizes changedBy(Arguments arguments) {
    return new Sizes(
        arguments.positive("keys").orElse(keys),
        arguments.positive("heap-mb").orElse(heapMegabytes),
        arguments.positive("hashmap-heap-mb").orElse(hashmapHeapMegabytes),
        arguments.positive("managed-mb").orElse(managedMegabytes),
        arguments.positive("slots").orElse(slots));
  }

  /** Runs are comparable only if this is the same. */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%d keys, heap %d MB (hashmap %d), managed %d MB, slots %d",
        keys,
        heapMegabytes,
        hashmapHeapMegabytes,
        managedMegabytes,
        slots);
  }
}
