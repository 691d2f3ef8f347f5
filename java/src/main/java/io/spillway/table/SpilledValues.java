package io.spillway.table;

import io.spillway.codec.RecordBatch;
import io.spillway.hot.Stamps;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One state's values in the store, each taken as one object. Used under the lock of {@link Tiers}.
 */
@Internal
public interface SpilledValues<V> {
  /**
   * Returns the entry with its value, or the one that the store has under an equal key. It has none
   * if it does not exist, or is {@linkplain Entry#oversize oversize}.
   *
   * @param mayChange whether the value may be changed in place afterwards
   * @param anySize whether even a collection that is too large for that should be read
   */
  Entry read(Entry wanted, boolean mayChange, boolean anySize);

  /** The same from any thread, with that thread's serializers. It changes nothing. */
  @Nullable V peek(Entry wanted, GuardedCodec<V> ownCodec);

  /**
   * Stores the value, or deletes an empty collection. The {@code stamp} must be negative unless the
   * store is known to lack the entry.
   */
  void write(Entry entry, V value, int stamp);

  void delete(Entry entry);

  /** Removes an entry that moves to the heap, and returns its stamp. */
  int take(Entry entry);

  /** Some of the partition's records that could move to the heap. */
  RecordBatch loadable(Partition partition);

  /** The entry of one of those, with its value unless that has turned out too large. */
  Entry decode(Partition partition, RecordBatch record);

  /** Says that the entry is about to be written or deleted, without having been read. */
  default void forget(Entry entry) {}

  /** Stores a collection that has outgrown the heap, in an entry that does not exist. */
  default void writeOversize(Entry entry, V value, long heapBytes) {
    write(entry, value, Stamps.NONE);
  }

  /** Stores any elements that are on the heap, and lets go of those that are due to leave it. */
  default void flush(boolean betweenRecords) {}

  /** Does only the latter. */
  default void trim() {}
}
