package io.spillway.table;

import io.spillway.hot.Layout;
import io.spillway.size.EntrySizer;
import io.spillway.size.GrowthInPlace;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that one state's entries take, and pins those whose values the job has. */
@Internal
public final class EntryWeigher<V> {
  private final Pins pins;
  private final int table;
  private final boolean mutable;

  /** Whether the job can change what it was handed, and has that change kept. */
  private final boolean pinsForRecord;

  private final EntrySizer entries;
  private final EntrySizer elements;
  private final GrowthInPlace growth;

  @SuppressWarnings("unchecked")
  EntryWeigher(
      Tiers tiers, int table, GuardedCodec<V> codec, Layout layout, boolean pinsForRecord) {
    this.pins = tiers.pins;
    this.table = table;
    this.mutable = codec.values.isMutable();
    this.pinsForRecord = pinsForRecord;
    EntrySizer.Kind single =
        layout.unboxedValues ? EntrySizer.Kind.UNBOXED : EntrySizer.Kind.OBJECT;
    entries =
        new EntrySizer(
            tiers.objectSizer,
            tiers.nanos,
            !layout.unboxedKeys,
            codec.values.kind.isCollection() ? EntrySizer.Kind.COLLECTION : single,
            value -> codec.estimateBytes((V) value));
    elements =
        new EntrySizer(tiers.objectSizer, tiers.nanos, false, EntrySizer.Kind.OBJECT, element -> 0);
    growth = new GrowthInPlace(tiers.objectSizer, tiers.nanos);
  }

  /** The size of an element of a stored collection, with its key if it has one. */
  public long estimateElement(@Nullable Object mapKey, Object element) {
    return elements.estimate(element, mapKey != null ? mapKey : VoidNamespace.INSTANCE, element, 0);
  }

  /** The heap that a value, or an element of a collection, takes on average. */
  public long elementBytes() {
    return Math.max(entries.unitBytes(), elements.unitBytes());
  }

  /** Keeps the entry with this {@link EntryKey#hash} on the heap, as the job holds its value. */
  public void pin(int hash, long bytes) {
    pins.touch(hash + table, bytes);
    if (pinsForRecord) {
      pins.pinForRecord(hash + table, bytes);
    }
  }

  /** Whether the job may still be changing an entry. */
  public boolean isPinned(int hash) {
    return isRecent(hash) || isPinnedForRecord(hash);
  }

  boolean isRecent(int hash) {
    return mutable && pins.isRecent(hash + table);
  }

  boolean isPinnedForRecord(int hash) {
    return pinsForRecord && pins.isPinnedForRecord(hash + table);
  }

  /** The size of an entry that had {@code oldBytes} before, or zero if it is new. */
  public long estimate(Object key, Object namespace, V value, long oldBytes) {
    return entries.estimate(key, namespace, value, oldBytes);
  }

  /** The same for an entry whose value the job holds, which is therefore pinned. */
  long weigh(int hash, Object key, Object namespace, V value, long oldBytes) {
    long bytes = entries.estimate(key, namespace, value, oldBytes);
    if (mutable) {
      pin(hash, bytes);
    }
    return bytes;
  }

  /** How much a value that the job may change is expected to grow. */
  long expectedGrowth(int hash, V value) {
    return mutable ? growth.expectedBytes(hash, value) : 0;
  }
}
