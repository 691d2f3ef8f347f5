package io.spillway.table;

import static io.spillway.size.HeapLayout.UNMOVABLE_ABOVE_BYTES;
import static java.util.Objects.requireNonNull;

import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import io.spillway.hot.Segment;
import io.spillway.size.EntrySizer;
import io.spillway.size.GrowthInPlace;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that one state's entries take, and pins those whose values the job has. */
@Internal
public final class EntryWeigher<V> {
  private final Tiers tiers;
  private final Partitions partitions;
  private final Pins pins;
  private final int table;
  private boolean mutable;

  /** Whether the job can change what it was handed, and has that change kept. */
  private final boolean pinsForRecord;

  private final EntrySizer entries;
  private final EntrySizer elements;
  private final GrowthInPlace growth;

  /** Its number with the {@link Reweigher}, or -1 if that has nothing to find. */
  private int reweighedAs;

  private long largestBytes;

  @SuppressWarnings("unchecked")
  EntryWeigher(
      Tiers tiers,
      int table,
      GuardedCodec<V> codec,
      Layout layout,
      Partitions partitions,
      boolean pinsForRecord) {
    this.tiers = tiers;
    this.partitions = partitions;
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
    reweighedAs = codec.values.serializer.getLength() < 0 ? tiers.reweigher.add(this::reweigh) : -1;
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
    return noteSize(entries.estimate(key, namespace, value, oldBytes));
  }

  /** The same for an entry whose value the job holds, which is therefore pinned. */
  long weigh(Partition partition, int hash, Object key, Object namespace, V value, long oldBytes) {
    long bytes = estimate(key, namespace, value, oldBytes);
    noteTouch(partition, hash, value);
    if (mutable) {
      pin(hash, bytes);
    }
    return bytes;
  }

  /**
   * Notes that a value has come to the heap, or may be about to change. The size of a flat one is
   * exact.
   */
  void noteTouch(Partition partition, int hash, V value) {
    if (reweighedAs >= 0 && !(value instanceof byte[] || value instanceof String)) {
      tiers.reweigher.noteTouch(reweighedAs, partition.group(), hash);
    }
  }

  /** Says that nobody will change a value again, whatever has been handed out. */
  void stopPinning() {
    mutable = false;
    stopReweighing();
  }

  /** Says that entries share objects from now on, which a walk would count for each of them. */
  public void stopReweighing() {
    reweighedAs = -1;
  }

  long noteSize(long bytes) {
    largestBytes = Math.max(largestBytes, bytes);
    if (bytes > UNMOVABLE_ABOVE_BYTES
        && Math.max(entries.largestArrayBytes(), elements.largestArrayBytes())
            > UNMOVABLE_ABOVE_BYTES) {
      partitions.account.noteLargeArrays();
    }
    return bytes;
  }

  /** No entry on the heap is much larger. */
  public long largestBytes() {
    return largestBytes;
  }

  /** Whether an entry may be larger. If so, the caller must {@link #noteSize} those that stay. */
  boolean takeAnyLargerThan(long bytes) {
    boolean mayBe = largestBytes > bytes;
    largestBytes = mayBe ? 0 : largestBytes;
    return mayBe;
  }

  private long reweigh(int group, int hash) {
    if (reweighedAs < 0) {
      return 0;
    }
    long bytesBefore = tiers.ledger.bytes();
    Partition partition = partitions.get(group);
    HotTable hot = partition.hot();
    Segment found = hot.segment(hash);
    found.forEachWithHash(
        hash,
        slot -> {
          long bytes =
              entries.reweigh(
                  found.key(slot), found.namespace(slot), found.value(slot), found.bytes(slot));
          if (Math.abs(bytes - found.bytes(slot)) > found.bytes(slot) / 8) {
            hot.setBytes(hot.writable(hot.segment(hash), hash), slot, noteSize(bytes));
          }
        });
    tiers.cache.forEachWithHash(
        partition,
        hash,
        entry ->
            tiers.cache.resize(
                entry,
                entries.reweigh(
                    entry.key, entry.namespace, requireNonNull(entry.value), entry.bytes)));
    return tiers.ledger.bytes() - bytesBefore;
  }

  /** How much a value that the job may change is expected to grow. */
  long expectedGrowth(int hash, V value) {
    return mutable ? growth.expectedBytes(hash, value) : 0;
  }
}
