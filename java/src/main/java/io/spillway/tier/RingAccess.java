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
final class RingAccess<K, N, V> {
  private static final int MAX_LEAD = 256;

  /** A needless look in the store costs about twice as much as one in the hot table. */
  private static final int HOT_HIT_WEIGHT = 2;

  private final Tiers tiers;
  private final StateTable<K, N, V> table;

  /** Positive while reads mostly end in the store. */
  private int lead = -MAX_LEAD;

  RingAccess(Tiers tiers, StateTable<K, N, V> table) {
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
      K key,
      N namespace,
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
        byte[] keyBytes = table.cold.keyBytes(key, namespace);
        if (tiers.ring.isOldestDirty()) {
          // Its write-back then fills the wait for the index.
          tiers.store.expectSearch(partition.id, keyBytes);
        }
        tiers.trimRing();
        V stored = table.cold.read(partition, keyBytes, maxPackedBytes);
        if (stored != null) {
          provedHot = tiers.store.provedHot();
          table.last.wasRead = true;
          lead = Math.min(lead + 1, MAX_LEAD);
        } else if (notHot) {
          table.traffic.blindMisses++;
        } else {
          return null;
        }
        entry = add(partition, hash, key, namespace, keyBytes, stored);
        entry.maybeStored = stored != null;
        if (changing && mayChangeInPlace(stored)) {
          entry.readBytes = table.cold.bytesWorthKeeping();
        }
        entry.packed = maxPackedBytes > 0 && stored instanceof Packed;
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
      keep(entry, value, provedHot);
    }
    return value;
  }

  /** A head is only ever replaced. */
  private static boolean mayChangeInPlace(@Nullable Object value) {
    return value != null && !(value instanceof Head);
  }

  /** Writes an entry that the ring lacks, without reading the store. Null deletes it. */
  void putUncached(Partition partition, int hash, K key, N namespace, @Nullable V value) {
    synchronized (tiers) {
      byte[] keyBytes = table.cold.keyBytes(key, namespace);
      tiers.store.expectSearch(partition.id, keyBytes);
      table.traffic.blindMisses++;
      tiers.trimRing();
      putCached(add(partition, hash, key, namespace, keyBytes, value), value);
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

  private RingEntry add(
      Partition partition, int hash, K key, N namespace, byte[] keyBytes, @Nullable V value) {
    RingEntry entry =
        new RingEntry(partition, hash, table.ownKey(key), table.ownNamespace(namespace), keyBytes);
    entry.value = value;
    tiers.ring.add(entry);
    return entry;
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
    table.watch.touch(entry.hash, bytes);
    table.last.staysCold = true;
  }
}
