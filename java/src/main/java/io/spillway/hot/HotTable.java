package io.spillway.hot;

import io.spillway.jit.OutOfLine;
import io.spillway.size.HeapLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one state in one key group: a directory of {@link Segment}s, picked by the leading
 * bits of a hash. A segment doubles up to a fixed size and splits after that, so no step is long.
 *
 * <p>The task thread makes all changes. Views read frozen segments and release them on any thread.
 */
@Internal
public final class HotTable {
  private static final int MIN_SLOTS = 4;

  /** Large enough that all segment objects stay in the cache, and far from humongous for G1. */
  private static final int FULL_SLOTS = 8192;

  /** The clock hand passes up to this many slots at a time. */
  public static final int SLOTS_PER_TURN = 16;

  /** An addition of this fraction of an entry's size loses little to rounding. */
  private static final int ADDITIONS_PER_SIZE = 16;

  /** This object and its directory, with what its owner and a snapshot keep for each table. */
  private static final int FIXED_BYTES = 320;

  private final Layout layout;
  private final HeapAccount account;
  private final HeapLedger ledger;
  private final Stamps stamps;
  private Segment[] directory;
  private int size;
  private long slots;
  private long entryBytes;
  private long frameBytes;

  /** The clock hand is in the segment of this hash. */
  private int sweptHash;

  /** Odd while slots move, for {@link #peekFromAnyThread}. */
  private int version;

  /** Frozen segments not yet released, counted once for each view. Guarded by this. */
  private int holds;

  /** The part of {@code holds} whose views read values as well as keys. */
  private volatile int valueHolds;

  private long frozenBytes;

  public HotTable(Layout layout, HeapAccount account, Stamps stamps) {
    this.stamps = stamps;
    this.layout = layout;
    this.account = account;
    ledger = account.ledger;
    addFrameBytes(FIXED_BYTES);
    directory = new Segment[1];
    install(0, new Segment(layout, MIN_SLOTS, 0, stamps.epoch()));
  }

  public int size() {
    return size;
  }

  public long slots() {
    return slots;
  }

  /** The objects of its entries, without the table. */
  public long entryBytes() {
    return entryBytes;
  }

  public long bytes() {
    return entryBytes + frameBytes;
  }

  /** The segment in which to look for a hash. It may be frozen. */
  public Segment segment(int hash) {
    Segment[] segments = directory;
    return segments[position(hash, segments)];
  }

  /** The segment itself, or a copy with the same slots if a view holds it. */
  public Segment writable(Segment segment, int hash) {
    Segment writable = segment.readers == 0 ? segment : thaw(segment, hash);
    if (writable.epoch != stamps.epoch()) {
      writable.enter(stamps.epoch());
    }
    return writable;
  }

  /**
   * Ends an entry's sharing with views. True if one may still read its value, which the caller must
   * then leave unchanged.
   */
  public boolean unshare(Segment writable, int slot) {
    if (!writable.takeShared(slot) || valueHolds == 0) {
      return false;
    }
    pin(writable.bytes(slot));
    return true;
  }

  /** Notes that the entry has changed, so that the next checkpoint has it. */
  public void touch(Segment writable, int slot) {
    writable.touch(slot);
  }

  /** Notes that any entry may have changed. */
  public void touchAll() {
    for (long hash = 0; hash < Segment.HASHES; ) {
      Segment segment = writable(segment((int) hash), (int) hash);
      for (int slot = 0; slot < segment.slots(); slot++) {
        if (segment.isOccupied(slot)) {
          segment.touch(slot);
        }
      }
      hash = segment.endOfHashes((int) hash);
    }
  }

  /** Storing the same object again would make the collector look through its neighbours. */
  @SuppressWarnings("ReferenceEquality")
  public void setValue(Segment writable, int slot, Object value) {
    if (layout.unboxedValues) {
      writable.setValue(slot, value);
    } else if (writable.valueOrNull(slot) != value) {
      ledger.drop(writable.bytes(slot));
      writable.setValue(slot, value);
    }
  }

  public void setBytes(Segment writable, int slot, long bytes) {
    if (bytes != writable.bytes(slot)) {
      resizeEntry(writable.bytes(slot), writable.setBytes(slot, bytes));
    }
  }

  /**
   * Counts one of many additions to an entry, which are numbered. A large entry's size is coarse,
   * so it takes them in lumps.
   */
  public void addBytes(Segment writable, int slot, long addedBytes, int number) {
    if (addedBytes > 0) {
      long lump = Long.highestOneBit(1 + writable.bytes(slot) / (ADDITIONS_PER_SIZE * addedBytes));
      setBytes(
          writable,
          slot,
          writable.bytes(slot) + ((number & (lump - 1)) == 0 ? lump * addedBytes : 0));
    }
  }

  /** Adds an entry that the table does not have. */
  public void insert(int hash, Object key, Object namespace, Object value, long bytes, int stamp) {
    beginMove();
    try {
      Segment segment = writable(segment(hash), hash);
      if (segment.size() >= segment.slots() / 4 * 3) {
        Segment full = segment;
        OutOfLine.run(() -> grow(full, hash));
        segment = segment(hash);
      }
      int slot = segment.insert(hash, key, namespace, value, stamp);
      segment.reference(slot);
      resizeEntry(0, segment.setBytes(slot, bytes));
      count(1);
    } finally {
      endMove();
    }
  }

  public void remove(Segment found, int slot) {
    int hash = found.hash(slot);
    beginMove();
    try {
      Segment segment = writable(found, hash);
      unshare(segment, slot);
      resizeEntry(segment.bytes(slot), -segment.bytes(slot));
      ledger.drop(segment.bytes(slot));
      segment.remove(slot);
      count(-1);
      if (segment.slots() > MIN_SLOTS && segment.size() < segment.slots() / 4) {
        OutOfLine.run(() -> resize(segment, hash, segment.slots() / 2));
      }
    } finally {
      endMove();
    }
  }

  /**
   * Moves the clock hand over a few slots, and removes the cold entries that {@code evictor} takes.
   * Each lap halves what is remembered of their use. Of equally cold entries, a small one goes only
   * as often as its share of the mean size, since it costs more to bring back for each byte.
   *
   * @return true at the end of a lap
   */
  public boolean sweep(Evictor evictor) {
    long meanBytes = account.entryBytes / Math.max(1, account.entries);
    Segment segment = segment(sweptHash);
    for (int i = 0; i < SLOTS_PER_TURN && !segment.isSwept(); i++) {
      int slot = segment.advanceHand();
      if (!segment.isOccupied(slot) || !segment.isCold(slot)) {
        continue;
      }
      account.evictionCreditBytes += segment.bytes(slot);
      if (account.evictionCreditBytes >= meanBytes && evictor.take(segment, slot)) {
        account.evictionCreditBytes = 0;
        remove(segment, slot);
        segment = segment(sweptHash);
      }
    }
    if (!segment.isSwept()) {
      return false;
    }
    segment.endSweep();
    sweptHash = (int) segment.endOfHashes(sweptHash);
    return sweptHash == 0;
  }

  /**
   * Removes the entries that {@code evictor} takes among those of more than so many bytes, however
   * hot they are.
   */
  public void evictLargerThan(long bytes, Evictor evictor) {
    for (long hash = 0; hash < Segment.HASHES && entryBytes > bytes; ) {
      Segment segment = segment((int) hash);
      int slot = 0;
      while (slot < segment.slots()
          && !(segment.bytes(slot) > bytes && evictor.take(segment, slot))) {
        slot++;
      }
      if (slot < segment.slots()) {
        remove(segment, slot);
      } else {
        hash = segment.endOfHashes((int) hash);
      }
    }
  }

  /** Takes an empty table off its account. */
  public void close() {
    account.slots -= slots;
    ledger.drop(frameBytes);
    addFrameBytes(-frameBytes);
  }

  /**
   * The segments that may have entries of the epoch {@code since} or later. Each stays as it is
   * until it is {@linkplain #release released}.
   */
  public synchronized ArrayDeque<Segment> freeze(boolean withValues, int since) {
    ArrayDeque<Segment> frozen = new ArrayDeque<>(directory.length);
    for (int i = 0; i < directory.length; i += directory.length >>> directory[i].depth) {
      Segment segment = directory[i];
      if (segment.size() > 0 && segment.epoch >= since) {
        frozen.add(segment);
        hold(segment, withValues, 1);
      }
    }
    return frozen;
  }

  public synchronized void release(Segment segment, boolean withValues) {
    hold(segment, withValues, -1);
    if (holds == 0) {
      ledger.releaseFrozen(frozenBytes);
      frozenBytes = 0;
    }
  }

  /** Looks an entry up while the task thread may be adding and removing others. */
  public @Nullable Object peekFromAnyThread(int hash, Object key, Object namespace) {
    while (true) {
      int before = version;
      VarHandle.acquireFence();
      Segment segment = segment(hash);
      int slot = segment == null ? -1 : segment.find(hash, key, namespace);
      Object value = slot < 0 ? null : segment.valueOrNull(slot);
      VarHandle.acquireFence();
      if (before == version && before % 2 == 0) {
        return value;
      }
      Thread.onSpinWait();
    }
  }

  private synchronized void hold(Segment segment, boolean withValues, int delta) {
    segment.readers = segment.readers + delta;
    holds += delta;
    valueHolds = valueHolds + (withValues ? delta : 0);
  }

  private synchronized void pin(long bytes) {
    if (holds > 0) {
      frozenBytes += bytes;
      ledger.addFrozen(bytes);
    }
  }

  private Segment thaw(Segment frozen, int hash) {
    Segment copy = frozen.thaw();
    VarHandle.releaseFence();
    retire(frozen);
    install(hash, copy);
    pin(frozen.frameBytes());
    return copy;
  }

  private void grow(Segment full, int hash) {
    int bit = Integer.MIN_VALUE >>> full.depth;
    if (full.slots() < FULL_SLOTS || !splitsWell(full, bit)) {
      resize(full, hash, 2 * full.slots());
      return;
    }
    Segment low = new Segment(layout, full.slots(), full.depth + 1, full.epoch);
    Segment high = new Segment(layout, full.slots(), full.depth + 1, full.epoch);
    for (int slot = 0; slot < full.slots(); slot++) {
      if (full.isOccupied(slot)) {
        ((full.hash(slot) & bit) == 0 ? low : high).adopt(full, slot);
      }
    }
    if (directory.length == 1 << full.depth) {
      Segment[] doubled = new Segment[2 * directory.length];
      Arrays.setAll(doubled, i -> directory[i / 2]);
      directory = doubled;
    }
    retire(full);
    install(hash & ~bit, low);
    install(hash | bit, high);
  }

  /** False when a poor {@code hashCode} gives most entries one hash: no split would part them. */
  private static boolean splitsWell(Segment segment, int bit) {
    int high = 0;
    for (int slot = 0; slot < segment.slots(); slot++) {
      high += (segment.hash(slot) & bit) == 0 ? 0 : 1;
    }
    return Math.min(high, segment.size() - high) > segment.size() / 8;
  }

  private void resize(Segment old, int hash, int newSlots) {
    Segment resized = new Segment(layout, newSlots, old.depth, old.epoch);
    for (int slot = 0; slot < old.slots(); slot++) {
      if (old.isOccupied(slot)) {
        resized.adopt(old, slot);
      }
    }
    retire(old);
    install(hash, resized);
  }

  /** Makes {@code segment} the home of all hashes that start as {@code hash} does, to its depth. */
  private void install(int hash, Segment segment) {
    int span = directory.length >>> segment.depth;
    int start = position(hash, directory) & -span;
    Arrays.fill(directory, start, start + span, segment);
    addFrame(segment, 1);
  }

  /** The hash's leading bits, as many as the directory's length calls for. */
  private static int position(int hash, Segment[] directory) {
    return (int) ((Integer.toUnsignedLong(hash) * directory.length) >>> 32);
  }

  private void retire(Segment segment) {
    addFrame(segment, -1);
    ledger.drop(segment.frameBytes());
  }

  private void addFrame(Segment segment, long sign) {
    slots += sign * segment.slots();
    account.slots += sign * segment.slots();
    addFrameBytes(sign * segment.frameBytes());
  }

  private void addFrameBytes(long deltaBytes) {
    frameBytes += deltaBytes;
    account.bytes += deltaBytes;
    ledger.add(deltaBytes);
  }

  private void count(int deltaEntries) {
    size += deltaEntries;
    account.entries += deltaEntries;
    ledger.count(deltaEntries);
  }

  private void resizeEntry(long oldBytes, long deltaBytes) {
    if (oldBytes > HeapLayout.UNMOVABLE_ABOVE_BYTES) {
      account.addLargeEntry(-oldBytes);
    }
    if (oldBytes + deltaBytes > HeapLayout.UNMOVABLE_ABOVE_BYTES) {
      account.addLargeEntry(oldBytes + deltaBytes);
    }
    entryBytes += deltaBytes;
    account.entryBytes += deltaBytes;
    account.bytes += deltaBytes;
    ledger.add(deltaBytes);
  }

  private void beginMove() {
    version++;
    VarHandle.storeStoreFence();
  }

  private void endMove() {
    VarHandle.storeStoreFence();
    version++;
  }

  /** Takes entries that leave the table. */
  public interface Evictor {
    /** Returns true once the entry is safe elsewhere, or false if it must stay. */
    boolean take(Segment segment, int slot);
  }
}
