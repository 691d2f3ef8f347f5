package io.spillway.snapshot;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeCollections;
import io.spillway.bridge.NativeStore;
import io.spillway.bridge.NativeView;
import io.spillway.bridge.Selection;
import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Some states as they were at one moment, across the tiers, as batches of records.
 *
 * <p>Readers on any thread take each partition once and to its end, and what they have read is let
 * go at once. Meanwhile the task thread may <i>park</i> frozen objects: it serializes them to a
 * spill file, so that a slow reader keeps none on the heap. This object's lock keeps them all
 * apart.
 */
@Internal
public final class FrozenView implements AutoCloseable {
  private static final int BUFFER_BYTES = 256;

  /** No split collection in the view has this number or a higher one. */
  public final long nextCollectionNumber;

  private final Collection<FrozenView> open;

  /** Null if the view has only keys. */
  private final @Nullable Density density;

  private final boolean withValues;

  private Selection selection;

  /** The states whose hot entries count as changed once the job has read them. */
  private final Set<Integer> countingReads = new HashSet<>();

  private long largestObjectBytes;

  private final Density.Sample sample = new Density.Sample();
  private final NativeView stored;

  /** The partitions that still hold frozen objects, in the order in which readers go. */
  private final TreeMap<Integer, FrozenPartition> objects = new TreeMap<>();

  /** The readers' own serializers and buffer. */
  private final Map<Integer, SegmentEncoder> encoders = new HashMap<>();

  private final DataOutputSerializer batch = new DataOutputSerializer(BUFFER_BYTES);
  private @Nullable Throwable parkingFailure;
  private boolean mayBeDropped;

  /** The task asks this without the lock, which a reader may hold while it waits for the disk. */
  private volatile boolean hasObjects;

  /** A monitor is not fair, and a busy reader would keep the task out until it had read all. */
  private volatile boolean taskWaits;

  /** Asking the reference itself during a marking would keep the owner alive. */
  private final ReferenceQueue<Object> ownerGone = new ReferenceQueue<>();

  private @Nullable WeakReference<Object> owner;

  FrozenView(
      NativeStore store,
      List<Integer> states,
      Map<Integer, HotState> hot,
      @Nullable Density density,
      Selection selection,
      Collection<FrozenView> open) {
    this.open = open;
    this.density = density;
    this.withValues = density != null;
    this.selection = selection;
    hot.forEach((state, tables) -> encoders.put(state, tables.encoder(withValues).duplicate()));
    nextCollectionNumber = new NativeCollections(store).reserveNumbers(0);
    stored = store.freeze(states.stream().mapToLong(state -> state).toArray(), selection);
    try {
      hot.forEach(this::freezeHot);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /**
   * More records of one state in one key group, valid until the next call, or null at their end.
   */
  public synchronized @Nullable RecordBatch next(int state, int group) throws IOException {
    int partition = NativeStore.partition(state, group);
    if (serializeNext(partition)) {
      return new RecordBatch(batch.getSharedBuffer(), 0, batch.length());
    }
    byte[] records = stored.nextBatch(partition);
    return records == null ? null : new RecordBatch(records);
  }

  /** The same with tagged values, as a checkpoint has them, and for the caller to keep. */
  public synchronized byte @Nullable [] nextTagged(int state, int group) throws IOException {
    int partition = NativeStore.partition(state, group);
    return serializeNext(partition)
        ? stored.tag(partition, batch, countingReads.contains(state))
        : stored.nextTagged(partition);
  }

  /** Tags the values of records that {@link #next} has given. */
  public synchronized byte[] tag(int state, int group, DataOutputSerializer records) {
    return stored.tag(NativeStore.partition(state, group), records, false);
  }

  /** The dictionary that one of a state's tagged values names. */
  public synchronized byte[] dictionary(int state, int number) {
    return stored.dictionary(state, number);
  }

  /**
   * Comes before an incremental checkpoint reads. It may select less than was frozen. Hot entries
   * that were only read are left out.
   */
  public synchronized void beginIncremental(Selection narrower, int barrier) {
    selection = narrower;
    stored.beginIncremental(narrower, barrier);
  }

  /** About the most heap that reading one record takes. */
  public synchronized long largestRecordBytes() {
    return Math.max(largestObjectBytes, stored.longestExtentBytes());
  }

  /** More keys that were deleted, or null at their end. Some may be among the records as well. */
  public synchronized byte @Nullable [] nextDeletions(int state, int group) {
    return selection.since == 0 ? null : stored.nextDeletions(NativeStore.partition(state, group));
  }

  /**
   * The numbers and heads of cleared collections whose parts are among neither the records nor the
   * deletions.
   */
  public synchronized byte[] drops(int state, int group) {
    return stored.drops(NativeStore.partition(state, group));
  }

  /** A snapshot calls this once it has read everything. See {@link NativeView#verify}. */
  public synchronized void verify() {
    stored.verify();
  }

  /** See {@link NativeView#keep}. */
  public synchronized boolean keep(int group, byte[] key, byte[] value) {
    return stored.keep(group, key, value);
  }

  public synchronized byte @Nullable [] recall(int group, byte[] key) {
    return stored.recall(group, key);
  }

  /**
   * Lets the view close itself once {@code user} is unreachable. For scans, which may be dropped.
   */
  public void closeWith(Object user) {
    owner = new WeakReference<>(user, ownerGone);
  }

  @Override
  public synchronized void close() {
    if (density != null) {
      density.learn(sample, selection.since == 0 && objects.isEmpty());
    }
    releaseObjects();
    stored.close();
    open.remove(this);
  }

  void closeIfAbandoned() {
    if (owner != null && ownerGone.poll() != null) {
      close();
    }
  }

  /**
   * For a reader that Flink may drop without a word: unless it starts, the backend's end closes
   * this.
   */
  public synchronized void closeWithBackendUnlessRead() {
    mayBeDropped = true;
  }

  synchronized void closeIfUnwanted() {
    if (!withValues || mayBeDropped) {
      close();
    }
  }

  boolean hasObjects() {
    return hasObjects;
  }

  /** Parks entries that the reader would reach last, and returns the heap that they take. */
  long parkOneBatch() {
    taskWaits = true;
    synchronized (this) {
      taskWaits = false;
      notifyAll();
      return park();
    }
  }

  private long park() {
    if (objects.isEmpty()) {
      return 0;
    }
    FrozenPartition last = objects.lastEntry().getValue();
    try {
      DataOutputSerializer records = new DataOutputSerializer(BUFFER_BYTES);
      long heapBytes = last.takeBatch(last.state.encoder(withValues), records, true);
      if (records.length() > 0) {
        stored.park(last.id, records, countingReads.contains(NativeStore.stateOf(last.id)));
      }
      return heapBytes;
    } catch (Throwable e) {
      // The view now lacks entries, so its reader must fail. The task has lost nothing.
      parkingFailure = e;
      releaseObjects();
      if (e instanceof Error) {
        throw (Error) e;
      }
      return 0;
    }
  }

  /** Fills the batch with more of a partition's objects. False at their end. */
  private boolean serializeNext(int partition) throws IOException {
    mayBeDropped = false;
    try {
      while (taskWaits) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("The task was cancelled while it read its state.");
    } else if (parkingFailure != null) {
      throw new IOException(
          "Frozen state could not leave the heap: " + parkingFailure, parkingFailure);
    }
    FrozenPartition frozen = objects.get(readingOrder(partition));
    if (frozen != null) {
      frozen.takeBatch(requireNonNull(encoders.get(NativeStore.stateOf(partition))), batch, false);
    }
    return frozen != null;
  }

  private void freezeHot(int state, HotState hot) {
    largestObjectBytes = Math.max(largestObjectBytes, hot.largestBytes());
    if (hot.countsReadsAsChanges()) {
      countingReads.add(state);
    }
    hot.forEachHotTable(
        (table, group) -> {
          if (table.size() > 0) {
            FrozenPartition frozen =
                new FrozenPartition(hot, NativeStore.partition(state, group), table);
            if (!frozen.segments.isEmpty()) {
              objects.put(readingOrder(frozen.id), frozen);
              hasObjects = true;
            }
          }
        });
  }

  private void releaseObjects() {
    while (!objects.isEmpty()) {
      objects.firstEntry().getValue().releaseSegment();
    }
  }

  /** Readers go through the key groups, and through the states within each. */
  private static int readingOrder(int partition) {
    return Integer.rotateLeft(partition, 16);
  }

  /** The frozen segments of one partition that have not been serialized to their end. */
  private final class FrozenPartition {
    final HotState state;
    final int id;
    final ArrayDeque<Segment> segments;
    private final HotTable table;
    private final Map<Segment, Segment> standIns;
    private int nextSlot;

    FrozenPartition(HotState state, int id, HotTable table) {
      this.state = state;
      this.id = id;
      this.table = table;
      this.standIns = withValues ? state.standIns(NativeStore.groupOf(id)) : Map.of();
      this.segments = table.freeze(withValues, selection.sinceIn(NativeStore.groupOf(id)));
    }

    /** Serializes the next entries, and returns the heap that they take. */
    long takeBatch(SegmentEncoder encoder, DataOutputSerializer records, boolean withEpochs)
        throws IOException {
      Segment segment = segments.getFirst();
      int firstSlot = nextSlot;
      nextSlot =
          encoder.encode(
              standIns.getOrDefault(segment, segment),
              firstSlot,
              NativeStore.groupOf(id),
              selection,
              withEpochs,
              records,
              sample);
      long heapBytes = segment.bytesIn(firstSlot, nextSlot);
      if (nextSlot == segment.slots()) {
        releaseSegment();
      }
      return heapBytes;
    }

    void releaseSegment() {
      table.release(segments.removeFirst(), withValues);
      nextSlot = 0;
      if (segments.isEmpty()) {
        objects.remove(readingOrder(id));
        hasObjects = !objects.isEmpty();
      }
    }
  }
}
