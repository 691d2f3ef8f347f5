package io.spillway.tier;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.bridge.Directive;
import io.spillway.bridge.NativeStore;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.HeapLedger;
import io.spillway.size.ObjectSizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/**
 * One backend's hot tables, ring and store, and the reports to Rust that keep them in balance.
 *
 * <p>All of this belongs to the task thread. That thread also holds this object's lock whenever it
 * calls the store or moves an entry between tiers, so that another thread can read an entry.
 */
@Internal
public final class Tiers implements AutoCloseable {

  /** Flink's canonical format numbers states and timer queues with a signed short. */
  private static final int MAX_STATES = Short.MAX_VALUE;

  final NativeStore store;
  final HeapLedger ledger = new HeapLedger();
  final WriteBackRing ring = new WriteBackRing(ledger);
  final Watch watch = new Watch();
  final ObjectSizer objectSizer = new ObjectSizer();

  /** By state number. Restored states that the job has not registered have none. */
  final Map<Integer, StateTable<?, ?, ?>> tables = new LinkedHashMap<>();

  /** Views leave this list from any thread. */
  final List<FrozenView> views = new CopyOnWriteArrayList<>();

  int moves;

  private final int groups;
  private final Mover mover = new Mover(this);
  private final Expirer expirer = new Expirer();
  private final Map<Integer, Movable> queues = new LinkedHashMap<>();
  private final List<SortedRecords> queueRecords = new ArrayList<>();
  private int stateCount;
  private Directive directive;
  private long admitBelowBytes;
  private int accessesUntilReport;
  private long accessesReported;
  private long accessesAtLastPause;
  private volatile Figures figures;

  /** Takes over the store. */
  public Tiers(NativeStore store, int groups) {
    this.store = store;
    this.groups = groups;
    directive = store.report(0, 0, 0, 0);
    figures = new Figures(0, 0, 0, directive);
    admitBelowBytes = directive.admitBelowBytes;
    accessesUntilReport = directive.reportAfterAccesses;
  }

  /** How many key groups the backend has. */
  public int groups() {
    return groups;
  }

  /** Starts serving a state, whose restored records must be readable with these codecs. */
  public synchronized <K, N, V> StateTable<K, N, V> open(
      String name, int state, KeyCodec<K, N> keys, ValueCodec<V> values, boolean copiesKeys) {
    StateTable<K, N, V> table = new StateTable<>(this, name, state, keys, values, copiesKeys);
    long[] storedGroups = store.markLoadable(state);
    tables.put(state, table);
    if (storedGroups.length > 0) {
      report();
    }
    for (long group : storedGroups) {
      table.partition((int) group).stored = true;
    }
    return table;
  }

  /** A number for a new state or timer queue. */
  public int newStateNumber() {
    checkState(
        stateCount < MAX_STATES,
        "An operator can have at most %s keyed states and timer queues. Use a MapState in place of"
            + " many states.",
        MAX_STATES);
    return stateCount++;
  }

  /** Starts serving a timer queue, which {@code factory} makes. */
  public synchronized <Q extends Movable> Q openQueue(Function<SortedRecords, Q> factory) {
    SortedRecords records = new SortedRecords(this, newStateNumber());
    store.markLoadable(records.state);
    Q queue = factory.apply(records);
    queues.put(records.state, queue);
    queueRecords.add(records);
    return queue;
  }

  /** From now on removes the table's entries some time after their TTL has passed. */
  public void expire(
      StateTable<?, ?, ?> table, StateDescriptor.Type type, long ttlMs, TtlTimeProvider clock) {
    expirer.add(new ExpirySweep<>(this, table, type, ttlMs, clock));
  }

  /** Stores raw bytes for a state that is not open yet. See {@link NativeStore#put}. */
  public synchronized void putRecord(
      int state, int group, DataOutputSerializer record, int keyLength) {
    store.put(NativeStore.partition(state, group), record, keyLength);
  }

  /** As {@link #putRecord}, but adds to the value that the key has. */
  public synchronized void appendRecord(
      int state, int group, DataOutputSerializer record, int keyLength) {
    store.append(NativeStore.partition(state, group), record, keyLength);
  }

  /** Freezes whole entries for a snapshot. This must be called between two records. */
  public synchronized FrozenView freezeEntries(List<Integer> states) {
    watch.clear();
    return freeze(states, true);
  }

  /** Freezes states for the task thread's own use. Only records in the store come with values. */
  public synchronized FrozenView freezeKeys(List<Integer> states) {
    return freeze(states, false);
  }

  /** The entries in all tiers, without timers. */
  public synchronized long countEntries() {
    ring.flush();
    report();
    return ledger.entries()
        + directive.spilledEntries
        - queueRecords.stream().mapToLong(SortedRecords::size).sum();
  }

  /**
   * Does one slice of work between two records.
   *
   * @return true if there is more to do, and no state access came by to do it
   */
  public synchronized boolean pause() {
    watch.clear();
    views.forEach(FrozenView::closeIfAbandoned);
    boolean idle = accessesReported + unreportedAccesses() == accessesAtLastPause;
    if (idle) {
      ring.flush();
    }
    boolean more = settle() || store.clean();
    accessesAtLastPause = accessesReported;
    return idle && more;
  }

  /** As of the last report. Any thread may ask, also after closing. */
  public Figures figures() {
    return figures;
  }

  /** Snapshots that are still being written keep what they hold. */
  @Override
  public synchronized void close() {
    try (store) {
      views.forEach(FrozenView::closeIfScan);
      tables.values().forEach(StateTable::clear);
      ring.clear();
      queues.clear();
    }
  }

  /** Moving comes before the lookup, so that no slot changes under an access. */
  void beforeAccess() {
    if (--accessesUntilReport < 0 || ledger.isCreditSpent()) {
      settle();
    }
  }

  boolean hasRoom() {
    return ledger.bytes() < admitBelowBytes;
  }

  Stream<Movable> movables() {
    return Stream.concat(
        tables.values().stream().flatMap(StateTable::partitions), queues.values().stream());
  }

  Movable movable(int id) {
    StateTable<?, ?, ?> table = tables.get(NativeStore.stateOf(id));
    return table != null
        ? table.partition(NativeStore.groupOf(id))
        : requireNonNull(queues.get(NativeStore.stateOf(id)));
  }

  void trimRing() {
    ring.trim(directive.ringEntries);
  }

  private FrozenView freeze(List<Integer> states, boolean withValues) {
    ring.flush();
    report();
    moves++;
    FrozenView view = new FrozenView(this, states, withValues);
    views.add(view);
    return view;
  }

  /**
   * Reports, and does a slice of the work that Rust names and of sweeping. True if there is more.
   */
  private synchronized boolean settle() {
    report();
    trimRing();
    boolean moved = mover.runSlice(directive);
    return expirer.runSlice() || moved;
  }

  private void report() {
    long accesses = unreportedAccesses();
    directive = store.report(ledger.bytes(), ledger.pinnedBytes(), ledger.entries(), accesses);
    accessesReported += accesses;
    accessesUntilReport = directive.reportAfterAccesses;
    admitBelowBytes = directive.admitBelowBytes;
    ledger.grantCredit(directive.reportAfterBytes);
    figures = new Figures(ledger.bytes(), ledger.entries(), mover.busyNanos(), directive);
  }

  private long unreportedAccesses() {
    return (long) directive.reportAfterAccesses - accessesUntilReport;
  }
}
