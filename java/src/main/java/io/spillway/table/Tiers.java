package io.spillway.table;

import io.spillway.bridge.Directive;
import io.spillway.bridge.NativeStore;
import io.spillway.codec.ValueKind;
import io.spillway.hot.HeapLedger;
import io.spillway.hot.Stamps;
import io.spillway.jit.OutOfLine;
import io.spillway.limits.Failures;
import io.spillway.retention.ReleaseQueue;
import io.spillway.size.ObjectSizer;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * What all tables of one backend share: the store, the write-back cache, the count of their heap,
 * and the reports to Rust that keep these in balance.
 *
 * <p>All of this belongs to the task thread. That thread also holds this object's lock whenever it
 * calls the store or moves an entry between tiers, so that another thread can read an entry.
 */
@Internal
public final class Tiers implements AutoCloseable {
  public final NativeStore store;
  public final HeapLedger ledger = new HeapLedger();
  public final Stamps stamps = new Stamps();
  public final Pins pins = new Pins();
  public final LookAhead lookAhead = new LookAhead();
  public final ReleaseQueue releases = new ReleaseQueue(ledger);
  public final TableNumbers numbers = new TableNumbers();
  public final ObjectSizer objectSizer = new ObjectSizer();

  /** The clock by which state moves. */
  public final LongSupplier nanos;

  /** False if only collections that are too large for the heap ever leave it. */
  final boolean evicts;

  final WriteBackCache cache = new WriteBackCache(ledger);

  final Reweigher reweigher;

  private final int groups;
  private final SplittableRandom random;
  private final Listener listener;
  private Directive directive;
  private int recordNumber;
  private int moves;
  private long misses;
  private int accessesUntilReport;
  private long accessesReported;
  private long reportedAtNanos;
  private long moveNanos;
  private boolean logsTombstones;
  private volatile Figures figures;

  /** Takes over the store. {@code allocatedBytes} counts what the current thread has allocated. */
  public Tiers(
      NativeStore store,
      int groups,
      boolean evicts,
      LongSupplier nanos,
      LongSupplier allocatedBytes,
      long seed,
      Listener listener) {
    this.store = store;
    this.groups = groups;
    this.evicts = evicts;
    this.nanos = nanos;
    this.listener = listener;
    reweigher = new Reweigher(allocatedBytes, objectSizer);
    random = new SplittableRandom(seed);
    reportedAtNanos = nanos.getAsLong();
    directive = store.report(0, 0, 0, 0, 0, 0, 0, 0, 0);
    figures = new Figures(0, 0, 0, directive);
    pins.limitRecordTo(directive.recordPinBytes);
    accessesUntilReport = directive.reportAfterAccesses;
  }

  /** How many key groups the backend has. */
  public int groups() {
    return groups;
  }

  public Failures failuresOf(String state) {
    return new Failures(state, store.poison, store.activity, objectSizer);
  }

  /** Any state may move during this call. */
  public void beforeAccess() {
    reweigher.checkIfDue();
    if (--accessesUntilReport < 0 || ledger.isCreditSpent()) {
      OutOfLine.run(listener::reportIsDue);
    }
  }

  /** Notes a lookup that a hot table could not serve. */
  public void noteMiss(AccessCounters counters) {
    misses++;
    counters.misses++;
  }

  public boolean hasRoom() {
    return ledger.bytes() + cache.reservedBytes() < directive.admitBelowBytes;
  }

  /** Whether reads have lately had to wait for the disk, so that it pays to prefetch. */
  public boolean meetsDisk() {
    return directive.meetsDisk;
  }

  /** Whether everything that has spilled is on its way back. */
  public boolean isLoading() {
    return directive.work == Directive.Work.LOAD;
  }

  /** The most heap that a list or a map may take as one object. */
  public long maxCollectionBytes() {
    return directive.maxCollectionBytes;
  }

  /** The same for one kind of collection. A map may take more while the heap has room to spare. */
  public long maxBytesOf(ValueKind kind) {
    return kind == ValueKind.MAP ? directive.maxMapBytes : directive.maxCollectionBytes;
  }

  /** A state with more partitions than this drops the empty ones. */
  public int keptPartitions() {
    return directive.keptPartitions;
  }

  /** How many accesses there have been to all tables and queues. */
  public long accesses() {
    return accessesReported + directive.reportAfterAccesses - accessesUntilReport;
  }

  /** Changes whenever an object that was handed out may have stopped being its entry's value. */
  public int moves() {
    return moves;
  }

  public void noteMove() {
    moves++;
  }

  public void addMoveNanos(long spent) {
    moveNanos += spent;
  }

  /** Notes that the job has turned to another key. */
  public void beginRecord(boolean keepsPins) {
    recordNumber++;
    if (!keepsPins) {
      pins.beginRecord();
    }
  }

  /** For moments that are known to lie between two records. */
  public void endRecord() {
    recordNumber++;
    pins.clear();
  }

  /** Changes with each record. */
  public int record() {
    return recordNumber;
  }

  /** From now on, checkpoints need to hear of deletions. */
  public synchronized void logTombstones() {
    logsTombstones = true;
    store.logDeletions();
  }

  /** Whether a checkpoint may have the hot entry that has this stamp. */
  public boolean needsTombstone(int stamp) {
    return logsTombstones && stamp != stamps.born();
  }

  public synchronized void logTombstone(int partition, DataOutputSerializer key, int stamp) {
    store.noteDeletion(partition, key, stamp);
  }

  /** Needs the lock. */
  public void trimCache() {
    cache.trim(directive.cacheEntries);
  }

  /** Empties the write-back cache into the hot tables. Needs the lock. */
  public void admitCached() {
    cache.admitAll();
  }

  /** Tells Rust where the backend stands, and returns what it says to do. Needs the lock. */
  public Directive report() {
    long accesses = accesses() - accessesReported;
    long elapsedNanos = nanos.getAsLong() - reportedAtNanos;
    directive =
        store.report(
            ledger.bytes(),
            ledger.unmovableBytes(),
            ledger.frozenBytes(),
            ledger.takeDroppedBytes(),
            ledger.entries(),
            accesses,
            Math.max(0, accesses - misses),
            misses,
            elapsedNanos);
    misses = 0;
    reportedAtNanos += elapsedNanos;
    accessesReported += accesses;
    accessesUntilReport = directive.reportAfterAccesses;
    ledger.grantCredit(directive.reportAfterBytes);
    pins.limitRecordTo(directive.recordPinBytes);
    cache.forgetPeakSlowly();
    figures = new Figures(ledger.bytes(), ledger.entries(), moveNanos, directive);
    return directive;
  }

  /** As of the last report. Any thread may ask, also after closing. */
  public Figures figures() {
    return figures;
  }

  @Override
  public synchronized void close() {
    try (store) {
      cache.clear();
      releases.clear();
    }
  }

  SplittableRandom newRandom() {
    return random.split();
  }

  void sampleKey(AccessCounters counters, Supplier<@Nullable DataOutputSerializer> key) {
    OutOfLine.run(
        () ->
            counters.nextSampleAfter(
                listener.sampleKey(counters.state, key, counters.sampleGap())));
  }

  /** The way up from the tables. */
  public interface Listener {
    /** Must {@link #report}, and may move any state. */
    void reportIsDue();

    /**
     * Takes a key that stands for so many accesses, and says after how many the next one is due.
     */
    int sampleKey(int state, Supplier<@Nullable DataOutputSerializer> key, int accesses);
  }
}
