package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.Head;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * The parts of large collections that have been cleared. They stay readable for the rest of the
 * record, since jobs clear a list before they read what they got from it, and then go in slices.
 */
@Internal
public final class Trash {
  /** A longer record lets go of the oldest. */
  private static final int MAX_HELD = 32;

  private static final long SLICE_NANOS = 1_000_000;

  private final ArrayDeque<Item> held = new ArrayDeque<>();
  private final ArrayDeque<Item> due = new ArrayDeque<>();

  /** {@code removeSome} removes a few parts of the collection, and tells whether any are left. */
  public void add(StateTable<?> parts, int group, Head head, BooleanSupplier removeSome) {
    held.add(new Item(NativeStore.partition(parts.id, group), head, removeSome));
    if (held.size() > MAX_HELD) {
      due.add(held.removeFirst());
    }
  }

  /** Whether the collection has been cleared, but can still be read. */
  public boolean holds(int group, Head head) {
    return held.stream()
        .anyMatch(item -> item.head.id == head.id && NativeStore.groupOf(item.partition) == group);
  }

  /** Removes a few parts. Whoever adds a part calls this, so that the trash cannot pile up. */
  public void removeSome() {
    if (!due.isEmpty() && !due.getFirst().removeSome.getAsBoolean()) {
      due.removeFirst();
    }
  }

  /** For moments that are known to lie between two records. */
  void release() {
    due.addAll(held);
    held.clear();
  }

  /** The heads whose parts have yet to go, by the partition of these and then by number. */
  Map<Integer, Map<Long, Head>> contents() {
    Map<Integer, Map<Long, Head>> heads = new HashMap<>();
    Stream.concat(held.stream(), due.stream())
        .forEach(
            item ->
                heads
                    .computeIfAbsent(item.partition, none -> new HashMap<>())
                    .put(item.head.id, item.head));
    return heads;
  }

  /** True if there is more to do. */
  boolean runSlice() {
    if (!due.isEmpty()) {
      long startNanos = System.nanoTime();
      while (!due.isEmpty() && System.nanoTime() - startNanos < SLICE_NANOS) {
        removeSome();
      }
    }
    return !due.isEmpty();
  }

  void clear() {
    held.clear();
    due.clear();
  }

  private static final class Item {
    final int partition;
    final Head head;
    final BooleanSupplier removeSome;

    Item(int partition, Head head, BooleanSupplier removeSome) {
      this.partition = partition;
      this.head = head;
      this.removeSome = removeSome;
    }
  }
}
