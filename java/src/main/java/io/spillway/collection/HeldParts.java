package io.spillway.collection;

import static java.util.Objects.requireNonNull;

import io.spillway.jit.OutOfLine;
import io.spillway.retention.HeldValue;
import io.spillway.retention.Release;
import io.spillway.retention.ReleasedObjects;
import io.spillway.retention.ValueComparer;
import io.spillway.table.Entry;
import io.spillway.table.Pins;
import io.spillway.table.Tiers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of one state's stored collections that are on the heap: elements of maps, runs of a
 * list's elements, and additions to a list that the store lacks so far.
 *
 * <p>A part stays until a few dozen others have been used. If the job may change it in place, it
 * also stays for the rest of the record, is written back as it leaves, and goes on to the {@link
 * ReleasedObjects}. Used under the lock of {@link Tiers}.
 */
final class HeldParts<P> {
  /** About what a part takes besides its objects. */
  private static final int OVERHEAD_BYTES = 128;

  /** So many of the last parts count as those that a job may keep in its fields. */
  private static final int LAST_USED = 8;

  private final Tiers tiers;
  private final Storage<P> storage;
  private final ValueComparer comparer;
  private final @Nullable ReleasedObjects released;
  private final Map<Entry, Holding> holdings = new HashMap<>();
  private final ArrayDeque<Part> queue = new ArrayDeque<>();
  private long now;

  /** {@code released} is null unless the job may change the parts in place. */
  HeldParts(
      Tiers tiers, Storage<P> storage, ValueComparer comparer, @Nullable ReleasedObjects released) {
    this.tiers = tiers;
    this.storage = storage;
    this.comparer = comparer;
    this.released = released;
  }

  /** Null if no part of the collection is held or tracked. */
  @Nullable Holding of(Entry entry) {
    return entry.partition.hasHoldings() ? holdings.get(entry) : null;
  }

  /** The part in a place, if it is held, or the job may still have its objects. */
  @Nullable Part find(Entry entry, Object place) {
    Holding holding = of(entry);
    Part part = holding == null ? null : holding.placed.get(place);
    if (part != null && part.release != null) {
      part.value = part.read();
      if (part.value != null) {
        enqueue(part);
      }
      requireNonNull(released).recall(requireNonNull(part.release), part);
    }
    return part != null && use(part) ? part : null;
  }

  /**
   * Holds a part that the store lacks, in place of any other there. Without a place, it is to be
   * appended.
   */
  void addUnwritten(Entry entry, @Nullable Object place, P value, long bytes) {
    markUnwritten(add(entry, place, value, bytes, null));
  }

  /**
   * Holds a part that the store has. With the bytes that were read, it is not written back unless
   * it changes.
   */
  Part add(Entry entry, @Nullable Object place, P value, long bytes, byte @Nullable [] readBytes) {
    trim();
    if (place != null) {
      drop(entry, place);
    }
    Holding holding = of(entry);
    Part part = new Part(holding != null ? holding : new Holding(entry), place);
    part.value = value;
    part.readBytes = released != null ? readBytes : null;
    part.bytes = OVERHEAD_BYTES + bytes + (part.readBytes == null ? 0 : part.readBytes.length);
    part.attach();
    enqueue(part);

    use(part);
    return part;
  }

  /** Keeps a part on the heap for longer. False if it has left. */
  boolean use(Part part) {
    if (!part.isHeld) {
      return false;
    }
    // Time stands still for recent parts, so that going back and forth ages nothing.
    if (now - part.usedAt >= Pins.WINDOW / 2) {
      now += Pins.weightOf(part.bytes);
      part.usedAt = now;
    }
    if (released != null && !(part.isPinned && tiers.pins.holdsRecord(part.record))) {
      part.record = tiers.pins.addToRecord(part.bytes);
      part.isPinned = true;
    }
    return true;
  }

  /** Says that the store's version of a part is out of date. */
  void markUnwritten(Part part) {
    if (!part.isUnwritten) {
      part.isUnwritten = true;
      part.holding.unwritten.add(part);
    }
  }

  void grow(Part part, long bytes) {
    part.bytes += bytes;
    tiers.ledger.add(bytes);
    if (part.isPinned) {
      tiers.pins.addToRecord(bytes);
    }
  }

  /**
   * Lets the store know which elements a collection has. With {@code inPlaceToo}, also what they
   * are.
   */
  void write(Entry entry, boolean inPlaceToo) {
    Holding holding = of(entry);
    while (holding != null && !holding.unwritten.isEmpty()) {
      writeBack(holding.unwritten.getFirst(), released != null);
    }
    if (holding != null && inPlaceToo && released != null) {
      for (Part part : new ArrayList<>(holding.placed.values())) {
        if (part.release != null) {
          released.saveChanges(part.release);
        } else if (part.isHeld) {
          writeBack(part, true);
        }
      }
    }
  }

  /** Forgets a part without writing it. */
  void drop(Entry entry, Object place) {
    Holding holding = of(entry);
    Part part = holding == null ? null : holding.placed.get(place);
    if (part != null) {
      drop(part);
    }
  }

  /** Forgets all parts of a collection without writing them. */
  void drop(Entry entry) {
    Holding holding = of(entry);
    if (holding != null) {
      while (!holding.unwritten.isEmpty()) {
        drop(holding.unwritten.getFirst());
      }
      new ArrayList<>(holding.placed.values()).forEach(this::drop);
    }
  }

  /** Retires the oldest parts, up to the first that must stay. */
  void trim() {
    for (Part oldest = queue.peekFirst(); oldest != null; oldest = queue.peekFirst()) {
      if (oldest.isHeld && oldest.usedAt > oldest.queuedAt + Pins.WINDOW) {
        oldest.queuedAt = oldest.usedAt;
        queue.addLast(queue.removeFirst());
      } else if (oldest.isHeld && mustStay(oldest)) {
        return;
      } else {
        OutOfLine.run(() -> retire(queue.removeFirst()));
      }
    }
  }

  /** Writes all parts. Between two records, none stays. */
  void flush(boolean betweenRecords) {
    if (betweenRecords) {
      while (!queue.isEmpty()) {
        retire(queue.removeFirst());
      }
    } else {
      new ArrayList<>(holdings.keySet()).forEach(entry -> write(entry, false));
    }
  }

  private boolean mustStay(Part part) {
    return now - part.usedAt < Pins.WINDOW
        || (part.isPinned && tiers.pins.holdsRecord(part.record));
  }

  private void enqueue(Part part) {
    part.isHeld = true;
    part.usedAt = now - Pins.WINDOW;
    part.queuedAt = now;
    queue.addLast(part);
    tiers.ledger.add(part.bytes);
  }

  /** Takes a part that has left the queue. */
  private void retire(Part part) {
    if (!part.isHeld) {
      return;
    }
    ReleasedObjects.Tracking tracking =
        released == null
            ? ReleasedObjects.Tracking.NONE
            : released.trackingFor(now - part.usedAt < LAST_USED, false);
    // Additions reach the store in the order in which they came.
    while (part.isUnwritten && !part.isFirstUnwritten()) {
      writeBack(part.holding.unwritten.getFirst(), released != null);
    }
    if (part.isUnwritten || released != null) {
      writeBack(part, tracking != ReleasedObjects.Tracking.NONE);
    }
    if (part.isHeld && tracking != ReleasedObjects.Tracking.NONE) {
      letGo(part);
      requireNonNull(released).release(part, part, tracking);
      part.value = null;
      part.detachIfUnused();
    } else {
      drop(part);
    }
  }

  /**
   * An addition that {@code stays} gets a place. Any other part that is left without one is
   * dropped.
   */
  @SuppressWarnings("unchecked")
  private void writeBack(Part part, boolean stays) {
    Holding holding = part.holding;
    markWritten(part);
    Object place =
        storage.write(
            holding.entry,
            part.place,
            (P) requireNonNull(part.value),
            part.readBytes,
            stays || !holding.placed.isEmpty());
    part.readBytes = null;
    if (place == null || (part.place == null && !stays)) {
      drop(part);
    } else if (part.place == null) {
      part.place = place;
      holding.placed.put(place, part);
    }
  }

  private void drop(Part part) {
    markWritten(part);
    letGo(part);
    part.value = null;
    if (part.release != null) {
      requireNonNull(released).end(part.release);
    }
    part.detachIfUnused();
  }

  /** One that is dropped out of turn waits in the queue until it comes first. */
  private void markWritten(Part part) {
    part.isUnwritten = false;
    ArrayDeque<Part> unwritten = part.holding.unwritten;
    while (!unwritten.isEmpty() && !unwritten.getFirst().isUnwritten) {
      unwritten.removeFirst();
    }
  }

  private void letGo(Part part) {
    if (part.isHeld) {
      part.isHeld = false;
      part.isPinned = false;
      part.readBytes = null;
      tiers.ledger.add(-part.bytes);
    }
  }

  /** Where the parts come from and go to. */
  interface Storage<P> {
    @Nullable P read(Entry entry, Object place);

    /**
     * Stores a part, unless it still has the bytes that were read. Returns its place, or null if it
     * has none.
     *
     * @param place null for an addition to a list
     * @param apart whether an addition must get a place of its own
     */
    @Nullable Object write(
        Entry entry, @Nullable Object place, P value, byte @Nullable [] readBytes, boolean apart);
  }

  /** The parts of one collection. */
  final class Holding {
    final Entry entry;
    final Map<Object, Part> placed = new HashMap<>(2);

    /** Those of which the store is known to be out of date, oldest first. */
    final ArrayDeque<Part> unwritten = new ArrayDeque<>(1);

    private int parts;

    private Holding(Entry entry) {
      this.entry = entry;
    }
  }

  /** A part that is held, or whose objects are tracked. */
  final class Part extends HeldValue implements Release.Home {
    /** A map's key or a chunk's number. Null for an addition that the store lacks. */
    @Nullable Object place;

    @Nullable Release release;

    private final Holding holding;
    private boolean isAttached;
    private boolean isHeld;
    private boolean isUnwritten;
    private boolean isPinned;
    private int record;
    private long usedAt;
    private long queuedAt;

    private Part(Holding holding, @Nullable Object place) {
      this.holding = holding;
      this.place = place;
    }

    @SuppressWarnings("unchecked")
    P get() {
      return (P) requireNonNull(value);
    }

    @Override
    public ValueComparer comparer() {
      return comparer;
    }

    @Override
    public @Nullable Object read() {
      return storage.read(holding.entry, requireNonNull(place));
    }

    @Override
    @SuppressWarnings("unchecked")
    public void write(Object changed) {
      storage.write(holding.entry, place, (P) changed, null, true);
    }

    @Override
    public void setRelease(@Nullable Release newRelease) {
      release = newRelease;
      if (release != null) {
        attach();
      } else {
        detachIfUnused();
      }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isFirstUnwritten() {
      return holding.unwritten.peekFirst() == this;
    }

    private void attach() {
      if (!isAttached && holding.parts++ == 0) {
        holdings.put(holding.entry, holding);
        holding.entry.partition.addHoldings(1);
        holding.entry.partition.setStored(true);
      }
      isAttached = true;
      if (place != null) {
        holding.placed.put(place, this);
      }
    }

    private void detachIfUnused() {
      if (!isAttached || isHeld || release != null) {
        return;
      }
      isAttached = false;
      if (place != null) {
        holding.placed.remove(place);
      }
      if (--holding.parts == 0) {
        holdings.remove(holding.entry);
        holding.entry.partition.addHoldings(-1);
      }
    }
  }
}
