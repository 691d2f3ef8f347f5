package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.function.BooleanSupplier;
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

  private final LinkedHashMap<Long, BooleanSupplier> held = new LinkedHashMap<>();
  private final ArrayDeque<BooleanSupplier> due = new ArrayDeque<>();

  /** {@code removeSome} removes a few parts of the collection, and tells whether any are left. */
  public void add(long id, BooleanSupplier removeSome) {
    held.put(id, removeSome);
    if (held.size() > MAX_HELD) {
      due.add(requireNonNull(held.remove(held.keySet().iterator().next())));
    }
  }

  /** Whether the collection has been cleared, but can still be read. */
  public boolean holds(long id) {
    return held.containsKey(id);
  }

  /** Removes a few parts. Whoever adds a part calls this, so that the trash cannot pile up. */
  public void removeSome() {
    if (!due.isEmpty() && !due.getFirst().getAsBoolean()) {
      due.removeFirst();
    }
  }

  /** For moments that are known to lie between two records. */
  void release() {
    due.addAll(held.values());
    held.clear();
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
}
