package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeStore;
import io.spillway.bridge.NativeView;
import io.spillway.codec.RecordBatch;
import io.spillway.hot.Segment;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Some states as they were at one moment, across the tiers, as batches of records.
 *
 * <p>One reader, on any thread, takes each partition once and to its end, and what it has read is
 * let go at once. Meanwhile the task thread may <i>park</i> frozen segments: it serializes them to
 * a spill file, so that a slow reader keeps no objects on the heap.
 */
@Internal
public final class FrozenView implements AutoCloseable {
  private final Tiers tiers;
  private final boolean withValues;
  private final NativeView stored;

  /** The frozen segments that nobody has taken yet. Guarded by this, as is {@code stored}. */
  private final TreeMap<Integer, FrozenPartition> objects = new TreeMap<>();

  private @Nullable Exception parkingFailure;
  private @Nullable WeakReference<Object> owner;

  /** The reader's own, as are the fields that follow. */
  private final Map<Integer, SegmentEncoder<?, ?, ?>> encoders = new HashMap<>();

  private final DataOutputSerializer batch = new DataOutputSerializer(256);
  private @Nullable Taken reading;
  private int nextSlot;

  FrozenView(Tiers tiers, List<Integer> states, boolean withValues) {
    this.tiers = tiers;
    this.withValues = withValues;
    List<StateTable<?, ?, ?>> tables = new ArrayList<>();
    for (int state : states) {
      StateTable<?, ?, ?> table = tiers.tables.get(state);
      if (table != null) {
        tables.add(table);
        encoders.put(state, SegmentEncoder.forTaskThread(table, withValues).duplicate());
      }
    }
    stored = tiers.store.freeze(states.stream().mapToLong(state -> state).toArray());
    tables.stream()
        .flatMap(StateTable::partitions)
        .filter(partition -> partition.hot.size() > 0)
        .forEach(
            partition ->
                objects.put(
                    readingOrder(partition.id),
                    new FrozenPartition(partition, partition.hot.freeze(withValues))));
  }

  /**
   * More records of one state in one key group, valid until the next call, or null at their end.
   */
  public @Nullable RecordBatch next(int state, int group) throws IOException {
    int partition = NativeStore.partition(state, group);
    if (reading == null) {
      synchronized (this) {
        if (parkingFailure != null) {
          throw new IOException("Frozen state could not be moved off the heap.", parkingFailure);
        }
        reading = take(readingOrder(partition));
        nextSlot = 0;
        if (reading == null) {
          byte[] records = stored.nextBatch(partition);
          return records == null ? null : new RecordBatch(records);
        }
      }
    }
    nextSlot = requireNonNull(encoders.get(state)).encode(reading.segment, nextSlot, batch);
    if (nextSlot == reading.segment.slots()) {
      releaseReading();
    }
    return new RecordBatch(batch.getSharedBuffer(), 0, batch.length());
  }

  /** See {@link NativeView#isNewKey}. */
  public synchronized boolean isNewKey(int group, byte[] key) {
    return stored.isNewKey(group, key);
  }

  /**
   * Lets the view close itself once {@code user} is unreachable. For scans, which may be dropped.
   */
  public void closeWith(Object user) {
    owner = new WeakReference<>(user);
  }

  /** Must not be called while the reader is in {@link #next}. */
  @Override
  public synchronized void close() {
    releaseReading();
    while (!objects.isEmpty()) {
      requireNonNull(take(objects.firstKey())).release();
    }
    stored.close();
    tiers.views.remove(this);
  }

  void closeIfAbandoned() {
    if (owner != null && owner.get() == null) {
      close();
    }
  }

  void closeIfScan() {
    if (!withValues) {
      close();
    }
  }

  synchronized boolean hasObjects() {
    return !objects.isEmpty();
  }

  /** Parks the segment that the reader would reach last, and returns the heap that it held. */
  synchronized long parkOneSegment() {
    Taken taken = objects.isEmpty() ? null : take(objects.lastKey());
    if (taken == null) {
      return 0;
    }
    try {
      SegmentEncoder<?, ?, ?> encoder =
          SegmentEncoder.forTaskThread(taken.partition.table, withValues);
      DataOutputSerializer records = new DataOutputSerializer(4096);
      for (int slot = 0; slot < taken.segment.slots(); ) {
        slot = encoder.encode(taken.segment, slot, records);
        if (records.length() > 0) {
          stored.park(taken.partition.id, records);
        }
      }
      return taken.segment.totalBytes();
    } catch (IOException | RuntimeException e) {
      // Only the reader has lost anything, so only the reader fails.
      parkingFailure = e;
      return 0;
    } finally {
      taken.release();
    }
  }

  private @Nullable Taken take(int order) {
    FrozenPartition frozen = objects.get(order);
    if (frozen == null) {
      return null;
    }
    if (frozen.segments.size() == 1) {
      objects.remove(order);
    }
    return new Taken(frozen.partition, frozen.segments.remove());
  }

  private void releaseReading() {
    if (reading != null) {
      reading.release();
      reading = null;
    }
  }

  /** Readers go through the key groups, and through the states within each. */
  private static int readingOrder(int partition) {
    return Integer.rotateLeft(partition, 16);
  }

  private static final class FrozenPartition {
    final Partition partition;
    final ArrayDeque<Segment> segments;

    FrozenPartition(Partition partition, ArrayDeque<Segment> segments) {
      this.partition = partition;
      this.segments = segments;
    }
  }

  /** A frozen segment that the reader or the task thread has to itself. */
  private final class Taken {
    final Partition partition;
    final Segment segment;

    Taken(Partition partition, Segment segment) {
      this.partition = partition;
      this.segment = segment;
    }

    void release() {
      partition.hot.release(segment, withValues);
    }
  }
}
