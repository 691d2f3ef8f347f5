package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.Head;
import io.spillway.codec.Packed;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes those entries of one state that are in no hot table, through the ring.
 *
 * <p>Room is made in the ring before an entry joins it, so that the new one cannot be the one that
 * leaves.
 */
final class RingAccess<V> {
  private static final int MAX_LEAD = 256;

  /** A needless look in the store costs about twice as much as one in the hot table. */
  private static final int HOT_HIT_WEIGHT = 2;

  private final Tiers tiers;
  private final StateTable<V> table;
  private final @Nullable ReleasedObjects<V> released;

  /** Positive while reads mostly end in the store. */
  private int lead = -MAX_LEAD;

  RingAccess(Tiers tiers, StateTable<V> table, @Nullable ReleasedObjects<V> released) {
    this.released = released;
    this.tiers = tiers;
    this.table = table;
  }

  /** Whether reads should look here before the hot table, to save a cache miss. */
  boolean comesFirst() {
    return lead > 0;
  }

  void noteHotHit() {
    if (lead > -MAX_LEAD) {
      lead -= HOT_HIT_WEIGHT;
    }
  }

  /** Absence is cached only if {@code notHot} is known, since a cached entry is the truth. */
  @SuppressWarnings("unchecked")
  @Nullable V get(
      Partition partition,
      int hash,
      Object key,
      Object namespace,
      Access access,
      boolean changing,
      boolean notHot,
      long maxPackedBytes) {
    RingEntry entry = tiers.ring.find(partition, hash, key, namespace);
    boolean provedHot = false;
    if (entry == null) {
      if (!partition.stored) {
        return null;
      }
      synchronized (tiers) {
        entry = table.cold.entry(partition, hash, table.ownKey(key), table.ownNamespace(namespace));
        if (tiers.ring.isOldestDirty()) {
          // Its write-back then fills the wait for the index.
          tiers.store.expectSearch(partition.id, entry.keyBytes);
        }
        tiers.trimRing();
        entry = read(entry, released == null || released.allowsPacking(hash) ? maxPackedBytes : 0);
        if (entry.value != null) {
          provedHot = tiers.store.provedHot();
          lead = Math.min(lead + 1, MAX_LEAD);
        } else if (notHot) {
          table.traffic.blindMisses++;
        } else {
          return null;
        }
        if (changing && mayChangeInPlace(entry.value)) {
          entry.readBytes = table.cold.bytesWorthKeeping();
        }
        if (released != null) {
          released.recall(entry);
        }
        table.last.wasRead = entry.value != null && !entry.exposed;
        table.last.recalled = entry.recalled;
        tiers.ring.add(entry);
      }
    }
    if (entry.packed) {
      Packed packed = (Packed) requireNonNull(entry.value);
      if (maxPackedBytes > 0 && packed.uses() < Packed.MAX_USES && !provedHot && !tiers.hasRoom()) {
        entry.dirty |= changing;
        keepPacked(entry, packed);
        return (V) packed;
      }
      table.transfers.unpack(entry);
    }
    V value = (V) entry.value;
    if (value != null) {
      entry.dirty |= changing && mayChangeInPlace(value);
      entry.exposed |= access == Access.EXPOSE;
      keep(entry, value, provedHot);
    }
    return value;
  }

  /** Returns the entry with its value, or the one that the store has under an equal key. */
  private RingEntry read(RingEntry wanted, long maxPackedBytes) {
    RingEntry entry = wanted;
    entry.value = table.cold.read(entry.partition, entry.keyBytes, maxPackedBytes);
    RingEntry equal =
        entry.value != null
            ? null
            : table.cold.findEqual(entry.partition, entry.hash, entry.key, entry.namespace);
    if (equal != null) {
      entry = equal;
      entry.value = table.cold.read(entry.partition, entry.keyBytes, maxPackedBytes);
    }
    entry.maybeStored = entry.value != null;
    entry.indexed = entry.value != null;
    entry.packed = maxPackedBytes > 0 && entry.value instanceof Packed;
    return entry;
  }

  /** A head is only ever replaced. */
  private static boolean mayChangeInPlace(@Nullable Object value) {
    return value != null && !(value instanceof Head);
  }

  /** Writes an entry that the ring lacks, without reading its record. Null deletes it. */
  void putUncached(Partition partition, int hash, Object key, Object namespace, @Nullable V value) {
    synchronized (tiers) {
      RingEntry entry = table.cold.findEqual(partition, hash, key, namespace);
      if (entry == null) {
        entry = table.cold.entry(partition, hash, table.ownKey(key), table.ownNamespace(namespace));
      }
      tiers.store.expectSearch(partition.id, entry.keyBytes);
      table.traffic.blindMisses++;
      tiers.trimRing();
      if (released != null) {
        released.forget(entry);
      }
      tiers.ring.add(entry);
      putCached(entry, value);
    }
  }

  /** Drops a cached absence, since the key may now come with other bytes than it had. */
  void dropAbsent(RingEntry entry) {
    synchronized (tiers) {
      table.transfers.writeBack(entry);
      tiers.ring.remove(entry);
    }
  }

  void putCached(RingEntry entry, @Nullable V value) {
    tiers.noteMiss(table.traffic);
    entry.value = value;
    entry.packed = false;
    entry.dirty = true;
    if (value != null) {
      keep(entry, value, false);
    }
  }

  /** Books a ring entry that has just been used, and admits it if it may be hot. */
  private void keep(RingEntry entry, V value, boolean provedHot) {
    tiers.ring.resize(
        entry, table.weigh(entry.hash, entry.key, entry.namespace, value, entry.bytes));
    if (provedHot || tiers.hasRoom()) {
      synchronized (tiers) {
        table.transfers.admit(entry, entry.dirty ? table.expectedGrowth(entry.hash, value) : 0);
      }
    } else {
      table.last.staysCold = true;
    }
  }

  private void keepPacked(RingEntry entry, Packed packed) {
    long bytes = packed.storedBytes() + (packed.uses() + 1) * table.elementBytes();
    tiers.ring.resize(entry, bytes);
    table.pins.touch(entry.hash, bytes);
    table.last.staysCold = true;
  }
}
