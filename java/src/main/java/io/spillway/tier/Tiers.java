package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.Directive;
import io.spillway.bridge.Fuse;
import io.spillway.bridge.NativeStore;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Disks;
import io.spillway.config.Settings;
import io.spillway.hot.HeapLedger;
import io.spillway.hot.Stamps;
import io.spillway.metrics.Figures;
import io.spillway.size.ObjectSizer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/**
 * One backend's hot tables, ring and store, and the reports to Rust that keep them in balance.
 *
 * <p>All of this belongs to the task thread. That thread also holds this object's lock whenever it
 * calls the store or moves an entry between tiers, so that another thread can read an entry.
 */
@Internal
public final class Tiers implements AutoCloseable {
  public final Records records = new Records(this);
  public final Changes changes = new Changes(this);
  public final Trash trash = new Trash();
  public final Numbers numbers = new Numbers();
  public final Observer observer;

  final NativeStore store;
  final HeapLedger ledger = new HeapLedger();
  final WriteBackRing ring = new WriteBackRing(ledger);
  final Pins pins = new Pins();
  final Pins partPins = new Pins();
  final ReleaseQueue releases = new ReleaseQueue();
  final Stamps stamps = new Stamps();
  final ObjectSizer objectSizer = new ObjectSizer();

  /** By state number. Restored states that the job has not registered have none. */
  final Map<Integer, StateTable<?>> tables = new LinkedHashMap<>();

  /** Those tables, and the timer queues. */
  final Map<Integer, HotState> hotStates = new HashMap<>();

  /** Views leave this list from any thread. */
  final List<FrozenView> views = new CopyOnWriteArrayList<>();

  int moves;

  /** Lookups in tables of parts since the last report. They are no accesses of their own. */
  long partLookups;

  private final int groups;
  private final Mover mover = new Mover(this);
  private final Expirer expirer = new Expirer();
  private final Map<Integer, Movable> queues = new LinkedHashMap<>();

  /** While set, no access moves state or counts as the job's. */
  private boolean still;

  private Directive directive;

  private int recordNumber;
  private long misses;
  private int accessesUntilReport;
  private long accessesReported;
  private long accessesAtLastPause;
  private volatile Figures figures;

  /** Takes over the store. */
  public Tiers(NativeStore store, int groups, Disks disks, Settings.Observation observation) {
    this.store = store;
    this.groups = groups;
    observer = new Observer(this, disks, observation);
    directive = store.report(0, 0, 0, 0, 0, 0, 0);
    figures = new Figures(0, 0, 0, directive);
    limitPins();
    accessesUntilReport = directive.reportAfterAccesses;
  }

  public Fuse fuse() {
    return store.fuse;
  }

  /** How many key groups the backend has. */
  public int groups() {
    return groups;
  }

  /** Starts serving a state, whose restored records must be readable with these codecs. */
  public synchronized <V> StateTable<V> open(
      String name,
      int state,
      KeyCodec keys,
      ValueCodec<V> values,
      Sharing sharing,
      boolean isParts) {
    Traffic traffic = isParts ? observer.followParts(state) : observer.follow(name, state, false);
    StateTable<V> table = new StateTable<>(this, traffic, state, keys, values, sharing, isParts);
    long[] storedGroups = store.markLoadable(state);
    tables.put(state, table);
    hotStates.put(state, table);
    if (storedGroups.length > 0) {
      report();
    }
    for (long group : storedGroups) {
      table.partition((int) group).stored = true;
    }
    return table;
  }

  /** Starts serving a timer queue, which {@code factory} makes. */
  public synchronized <T, Q extends Movable> Q openQueue(
      String name, TypeSerializer<T> serializer, Function<TimerTable<T>, Q> factory) {
    Traffic traffic = observer.follow(name, numbers.newTableNumbers(name, 1), true);
    TimerTable<T> table = new TimerTable<>(this, traffic, serializer);

    Q queue = factory.apply(table);
    queues.put(table.state, queue);
    hotStates.put(table.state, table);
    return queue;
  }

  /**
   * From now on removes the table's entries some time after their TTL has passed. A table with
   * heads or map elements needs a tidier.
   */
  public void expire(
      StateTable<?> table, long ttlMs, TtlTimeProvider clock, @Nullable Tidier tidier) {
    expirer.add(new ExpirySweep<>(this, table, ttlMs, clock, tidier));
  }

  /**
   * Freezes whole entries for a snapshot, between two records. With {@code since} above zero, the
   * view has the changes from that epoch on, and {@link Changes#barrier} must have come just
   * before.
   */
  public synchronized FrozenView freezeEntries(List<Integer> states, int since) {
    quiesce();
    return freeze(states, true, since);
  }

  /** Freezes states for the task thread's own use. Only records in the store come with values. */
  public synchronized FrozenView freezeKeys(List<Integer> states) {
    ring.flush();
    return freeze(states, false, 0);
  }

  /** The entries of one state in all tiers. */
  public synchronized long countEntries(int state) {
    ring.flush();
    StateTable<?> table = tables.get(state);
    return store.entries(state)
        + (table == null
            ? 0
            : table.partitions().mapToLong(partition -> partition.hot.size()).sum());
  }

  /** A collection that takes more heap than this must be spread. */
  public long spreadAboveBytes(boolean staysCold) {
    return staysCold ? directive.spreadColdAboveBytes : directive.spreadAboveBytes;
  }

  /** How many accesses there have been to all tables and queues. */
  public long accesses() {
    return accessesReported + unreportedAccesses();
  }

  /** Changes whenever an object that was handed out may have stopped being its entry's value. */
  public int moves() {
    return moves;
  }

  public void noteMove() {
    moves++;
  }

  /** Notes that the job has turned to another key. */
  public void beginRecord(boolean keepsPins) {
    recordNumber++;
    if (!keepsPins) {
      pins.beginRecord();
      partPins.beginRecord();
    }
  }

  /** Changes with each record. */
  public int record() {
    return recordNumber;
  }

  /** Runs accesses that must not move state, because an operation is half done. */
  public void withoutMoving(Runnable accesses) {
    boolean before = still;
    still = true;
    try {
      accesses.run();
    } finally {
      still = before;
    }
  }

  /**
   * Does one slice of work between two records.
   *
   * @return true if there is more to do, and it is urgent or no state access came by to do it
   */
  public synchronized boolean pause() {
    endRecord();
    views.forEach(FrozenView::closeIfAbandoned);
    boolean idle = accesses() == accessesAtLastPause;
    if (idle) {
      ring.flush();
    }
    boolean more = settle(idle) || store.clean();
    accessesAtLastPause = accessesReported;
    return more && (idle || directive.owedBytes > 0);
  }

  /** As of the last report. Any thread may ask, also after closing. */
  public Figures figures() {
    return figures;
  }

  /** Snapshots that are still being written keep what they hold. */
  @Override
  public synchronized void close() {
    try (store) {
      views.forEach(FrozenView::closeIfUnwanted);
      tables.values().forEach(StateTable::clear);
      ring.clear();
      releases.clear();
      queues.clear();
      hotStates.clear();
      trash.clear();
    }
  }

  /**
   * Any state may move during this call. It comes before a lookup, so that no slot changes under an
   * access.
   */
  public void beforeAccess() {
    if ((--accessesUntilReport < 0 || ledger.isCreditSpent()) && !still) {
      settle(false);
    }
  }

  public boolean hasRoom() {
    return ledger.bytes() + ring.reservedBytes() < directive.admitBelowBytes;
  }

  /** Whether everything that has spilled is on its way back. */
  public boolean isLoading() {
    return directive.work == Directive.Work.LOAD;
  }

  /** Notes a lookup that a hot table could not serve. */
  void noteMiss(Traffic traffic) {
    misses++;
    traffic.misses++;
  }

  boolean isStill() {
    return still;
  }

  /** Between two records, leaves nothing in the ring. */
  void quiesce() {
    endRecord();
    ring.flush();
  }

  Stream<Movable> movables() {
    return Stream.concat(
        tables.values().stream().flatMap(StateTable::partitions), queues.values().stream());
  }

  Movable movable(int id) {
    StateTable<?> table = tables.get(NativeStore.stateOf(id));
    return table != null
        ? table.partition(NativeStore.groupOf(id))
        : requireNonNull(queues.get(NativeStore.stateOf(id)));
  }

  void trimRing() {
    ring.trim(directive.ringEntries);
  }

  private void endRecord() {
    recordNumber++;
    pins.clear();
    partPins.clear();
    trash.release();
  }

  private FrozenView freeze(List<Integer> states, boolean withValues, int since) {
    moves++;
    FrozenView view = new FrozenView(this, states, withValues, since);
    views.add(view);
    try {
      // Not earlier: a report may drop the log of deletions.
      report();
    } catch (RuntimeException | Error e) {
      view.close();
      throw e;
    }
    return view;
  }

  /**
   * Reports, and does a slice of the work that Rust names, of sweeping and of emptying the trash.
   * True if there is more.
   */
  private synchronized boolean settle(boolean idle) {
    report();
    trimRing();
    still = true;
    try {
      releases.forgetCollected();
      boolean moved = mover.runSlice(directive);
      if (moved) {
        // Other backends would go on to free the same bytes.
        report();
      }
      boolean swept = expirer.runSlice(idle);
      observer.runSlice();
      return trash.runSlice() || swept || moved;
    } catch (Throwable e) {
      store.fuse.blow(e);
      throw e;
    } finally {
      still = false;
    }
  }

  private void report() {
    long accesses = unreportedAccesses();
    directive =
        store.report(
            ledger.bytes(),
            ledger.pinnedBytes(),
            ledger.takeDroppedBytes(),
            ledger.entries(),
            accesses,
            Math.max(0, accesses + partLookups - misses),
            misses);
    partLookups = 0;
    misses = 0;
    accessesReported += accesses;
    accessesUntilReport = directive.reportAfterAccesses;

    ledger.grantCredit(directive.reportAfterBytes);
    limitPins();
    ring.forgetPeakSlowly();
    figures = new Figures(ledger.bytes(), ledger.entries(), mover.busyNanos(), directive);
  }

  private void limitPins() {
    pins.limitRecordTo(directive.recordPinBytes);
    partPins.limitRecordTo(directive.recordPinBytes);
  }

  private long unreportedAccesses() {
    return (long) directive.reportAfterAccesses - accessesUntilReport;
  }
}
