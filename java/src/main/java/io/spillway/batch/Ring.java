package io.spillway.batch;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;
import static org.apache.flink.util.Preconditions.checkState;

import org.jspecify.annotations.Nullable;

/** A queue of fixed capacity, of which a changing reserve is left unused. For one thread. */
final class Ring<E> {
  private final @Nullable Object[] slots;
  private long written;
  private long read;
  private int reserve;

  Ring(int capacity) {
    slots = new Object[capacity];
  }

  /** The capacity less the reserve. */
  int usableSize() {
    return slots.length - reserve;
  }

  /** A ring that holds more than its new size drops nothing, and is full until that is read. */
  void setReserve(int newReserve) {
    checkArgument(
        newReserve >= 0 && newReserve < slots.length,
        "The batching sink's Adjustment returned a reserve of %s. Return 0 to %s, which is one"
            + " less than the capacity.",
        newReserve,
        slots.length - 1);
    reserve = newReserve;
  }

  boolean isFull() {
    return written - read >= usableSize();
  }

  boolean isEmpty() {
    return written == read;
  }

  void add(E element) {
    checkState(!isFull());
    slots[slot(written++)] = element;
  }

  /** The ring must not be empty. */
  @SuppressWarnings("unchecked")
  E oldest() {
    return (E) requireNonNull(slots[slot(read)]);
  }

  E remove() {
    E oldest = oldest();
    slots[slot(read++)] = null;
    return oldest;
  }

  private int slot(long position) {
    return (int) (position % slots.length);
  }
}
