package io.spillway.table;

import io.spillway.jit.OutOfLine;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes those entries of one state that are in no hot table, through the write-back
 * cache.
 *
 * <p>Room is made in the cache before an entry joins it, so that the new one cannot be the one that
 * leaves.
 */
final class CacheAccess<V> {
  private static final int MAX_LEAD = 256;

  /** A needless look in the store costs about twice as much as one in the hot table. */
  private static final int HOT_HIT_WEIGHT = 2;

  private final Tiers tiers;
  private final TableContext<V> context;
  private final SpilledValues<V> spilled;
  private final TierMoves<V> moves;
  private final @Nullable ReleasedEntries<V> released;

  /** Positive while reads mostly end in the store. */
  private int lead = -MAX_LEAD;

  CacheAccess(
      TableContext<V> context,
      SpilledValues<V> spilled,
      TierMoves<V> moves,
      @Nullable ReleasedEntries<V> released) {
    this.tiers = context.tiers;
    this.context = context;
    this.spilled = spilled;
    this.moves = moves;
    this.released = released;
  }

  /**
   * Whether reads should look here before the hot table, to save a cache miss. Not for collections:
   * what a read finds out about one must be cached.
   */
  boolean comesFirst() {
    return lead > 0;
  }

  void noteHotHit() {
    if (lead > -MAX_LEAD) {
      lead -= HOT_HIT_WEIGHT;
    }
  }

  /**
   * The cached entry, if it has a value. Absence is cached only if {@code notHot} is known, since a
   * cached entry is the truth.
   *
   * @param reads false to leave a collection in the store, unless the job may hold its objects
   */
  @Nullable Entry find(
      Partition partition,
      int hash,
      Object key,
      Object namespace,
      boolean changing,
      boolean notHot,
      boolean reads) {
    Entry entry = tiers.cache.find(partition, hash, key, namespace);
    if (entry != null || !partition.isStored()) {
      return entry == null || entry.value == null ? null : entry;
    }
    boolean isCollection = context.codec.values.kind.isCollection();
    boolean isReleased =
        released != null && isCollection && released.has(partition, hash, key, namespace);
    if (!reads && !isReleased) {
      return null;
    }
    return OutOfLine.<@Nullable Entry>get(
        () -> fetch(partition, hash, key, namespace, changing, notHot, isReleased));
  }

  private @Nullable Entry fetch(
      Partition partition,
      int hash,
      Object key,
      Object namespace,
      boolean changing,
      boolean notHot,
      boolean isReleased) {
    synchronized (tiers) {
      Entry entry =
          context.keys.entry(
              partition, hash, context.codec.ownKey(key), context.codec.ownNamespace(namespace));
      if (tiers.cache.isOldestDirty()) {
        // Its write-back then fills the wait for the index.
        tiers.store.expectSearch(partition.id, entry.keyBytes);
      }
      tiers.trimCache();
      entry = spilled.read(entry, changing, isReleased);
      if (entry.value != null) {
        lead = Math.min(lead + 1, context.codec.values.kind.isCollection() ? 0 : MAX_LEAD);
      } else if (notHot && !entry.oversize) {
        context.counters.blindMisses++;
      } else {
        return null;
      }
      if (released != null) {
        released.recall(entry);
      }
      entry.bytes = 0;
      tiers.cache.add(entry, moves);
      return entry.value == null ? null : entry;
    }
  }

  /**
   * Adds an entry that the cache lacks without reading its record, for the caller to {@link #set}.
   */
  Entry addBlindly(Partition partition, int hash, Object key, Object namespace) {
    return OutOfLine.get(() -> add(partition, hash, key, namespace));
  }

  private Entry add(Partition partition, int hash, Object key, Object namespace) {
    synchronized (tiers) {
      Entry entry = context.keys.resolve(partition, hash, key, namespace);
      context.prefetcher.expectWrite(entry);
      context.counters.blindMisses++;
      tiers.trimCache();
      if (released != null) {
        released.forget(entry);
      }
      spilled.forget(entry);
      tiers.cache.add(entry, moves);
      return entry;
    }
  }

  /** Makes a cached entry without a value known to the store, and drops it. */
  void dropAbsent(Entry entry) {
    synchronized (tiers) {
      moves.writeBack(entry);
      tiers.cache.remove(entry);
    }
  }

  void set(Entry entry, @Nullable V value) {
    tiers.noteMiss(context.counters);
    entry.value = value;
    entry.dirty = true;
  }

  /** Counts an entry that has just been used as taking so much, and admits it if it may be hot. */
  void keep(Entry entry, V value, long bytes) {
    tiers.cache.resize(entry, bytes);
    if (entry.provedHot || tiers.hasRoom()) {
      OutOfLine.run(() -> admit(entry, value));
    }
  }

  private void admit(Entry entry, V value) {
    synchronized (tiers) {
      moves.admit(entry, entry.dirty ? context.weigher.expectedGrowth(entry.hash, value) : 0);
    }
  }
}
