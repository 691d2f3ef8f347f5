package io.spillway.timer;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import io.spillway.tier.Movable;
import io.spillway.tier.SortedRecords;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * A timer queue whose late timers spill. Their bytes sort as their timestamps do.
 *
 * <p>A timer is in one tier. No spilled timer is earlier than {@code floor}, so the first timer on
 * the heap is the queue's head unless it is later than that; then the earliest spilled ones are
 * fetched. The head itself never spills, and a tie never displaces it.
 */
final class SpillableTimerQueue<
        T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
    implements KeyGroupedInternalPriorityQueue<T>, Movable {
  private static final int PLACES_PER_EVICTION = 128;

  final SortedRecords cold;
  final TimerAccount account;
  final HotTimers<T> hot;

  private final KeyGroupRange range;
  private final int totalGroups;
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private final DataInputDeserializer in = new DataInputDeserializer();
  private TypeSerializer<T> serializer;

  /** Null while nothing is spilled. */
  private @Nullable T floor;

  private long accesses;

  SpillableTimerQueue(
      SortedRecords cold, TypeSerializer<T> serializer, KeyGroupRange range, int totalGroups) {
    this.cold = cold;
    this.serializer = serializer;
    this.range = range;
    this.totalGroups = totalGroups;
    account = new TimerAccount(cold);
    hot = new HotTimers<>(range, totalGroups);
  }

  TypeSerializer<T> serializer() {
    return serializer;
  }

  /** The new serializer must read the bytes of the old one. */
  void useSerializer(TypeSerializer<T> compatible) {
    serializer = compatible;
  }

  @Override
  public @Nullable T peek() {
    T head = hot.peek();
    while (floor != null && (head == null || head.comparePriorityTo(floor) > 0)) {
      fetchEarliest();
      head = hot.peek();
    }
    return head;
  }

  @Override
  public @Nullable T poll() {
    if (peek() == null) {
      return null;
    }
    account.removed(hot.size());
    return hot.poll();
  }

  @Override
  public boolean add(T timer) {
    access();
    T head = peek();
    // With nothing spilled yet, any timer that does not become the head may be the first.
    T earliestToSpill = floor != null ? floor : head;
    if (earliestToSpill != null
        && !cold.heapHasRoom()
        && timer.comparePriorityTo(earliestToSpill) >= 0) {
      int keyGroup = keyGroupOf(timer);
      if (!hot.getSubsetForKeyGroup(keyGroup).contains(timer)) {
        spill(timer, keyGroup);
      }
      return false;
    }
    removeIfSpilled(timer);
    return addHot(timer);
  }

  @Override
  public boolean remove(T timer) {
    access();
    int sizeBefore = peek() == null ? 0 : hot.size();
    boolean wasHead = hot.remove(timer);
    if (hot.size() < sizeBefore) {
      account.removed(sizeBefore);
    } else {
      removeIfSpilled(timer);
    }
    return wasHead;
  }

  @Override
  public void addAll(@Nullable Collection<? extends T> timers) {
    if (timers != null) {
      timers.forEach(this::add);
    }
  }

  @Override
  public boolean isEmpty() {
    return size() == 0;
  }

  @Override
  public int size() {
    return (int) Math.min(hot.size() + cold.size(), Integer.MAX_VALUE);
  }

  /** The timers that the queue has now, in no order. It may change meanwhile. */
  @Override
  public CloseableIterator<T> iterator() {
    return new TimerScan<>(this, hot.iterator(), 0, range.getNumberOfKeyGroups());
  }

  /** A copy. Only Flink's tests and its legacy snapshots ask for this. */
  @Override
  public Set<T> getSubsetForKeyGroup(int keyGroup) {
    Set<T> subset = new HashSet<>();
    int group = keyGroup - range.getStartKeyGroup();
    try (TimerScan<T> timers =
        new TimerScan<>(this, hot.getSubsetForKeyGroup(keyGroup).iterator(), group, group + 1)) {
      timers.forEachRemaining(subset::add);
    }
    return subset;
  }

  @Override
  public int id() {
    return NativeStore.partition(cold.state, 0);
  }

  @Override
  public long evictableBytes() {
    long bytes = account.bytes();
    return hot.size() > 1 ? bytes : 0;
  }

  @Override
  public long takeAccesses() {
    long taken = accesses;
    accesses = 0;
    return taken;
  }

  /** Each look evicts only the latest quarter of what it sees. */
  @Override
  public long places() {
    return 2L * Math.max(hot.size(), PLACES_PER_EVICTION);
  }

  @Override
  public int evictSome() {
    for (T timer : hot.findLate(PLACES_PER_EVICTION)) {
      spill(timer, keyGroupOf(timer));
      account.removed(hot.size());
      hot.remove(timer);
    }
    return PLACES_PER_EVICTION;
  }

  @Override
  public long loadSome(long maxBytes, BooleanSupplier stop) {
    return floor == null ? -1 : fetchEarliest();
  }

  T read(RecordBatch record) {
    try {
      return serializer.deserialize(record.key(in));
    } catch (IOException e) {
      throw new FlinkRuntimeException(
          "Spillway could not deserialize a timer. Check the key's serializer.", e);
    }
  }

  private void access() {
    accesses++;
    cold.beforeAccess();
  }

  private boolean addHot(T timer) {
    int sizeBefore = hot.size();
    boolean isHead = hot.add(timer);
    if (hot.size() > sizeBefore) {
      account.added(timer);
    }
    return isHead;
  }

  private void spill(T timer, int keyGroup) {
    cold.add(keyGroup - range.getStartKeyGroup(), bytesOf(timer));
    if (floor == null || timer.comparePriorityTo(floor) < 0) {
      floor = timer;
    }
  }

  private void removeIfSpilled(T timer) {
    if (floor != null && timer.comparePriorityTo(floor) >= 0) {
      cold.remove(bytesOf(timer));
      floor = cold.size() == 0 ? null : floor;
    }
  }

  /** Moves one page of spilled timers to the heap, and returns its size. */
  private int fetchEarliest() {
    byte[] records = cold.takeFirst();
    for (RecordBatch batch = new RecordBatch(records); batch.next(); ) {
      T timer = read(batch);
      addHot(timer);
      floor = timer;
    }
    floor = cold.size() == 0 ? null : floor;
    return records.length;
  }

  private DataOutputSerializer bytesOf(T timer) {
    try {
      out.clear();
      serializer.serialize(timer, out);
      return out;
    } catch (IOException e) {
      throw new FlinkRuntimeException(
          "Spillway could not serialize a timer. Check the key's serializer.", e);
    }
  }

  private int keyGroupOf(T timer) {
    return KeyGroupRangeAssignment.assignToKeyGroup(timer.getKey(), totalGroups);
  }
}
