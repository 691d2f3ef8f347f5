package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.hot.HeapLedger;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A small cache over the store, so that a cold entry is deserialized once for a record's reads and
 * writes and pushes no hot entry out. Entries leave in the order they came, soon enough to die
 * young, and are written back as they leave.
 *
 * <p>Entries come and go under the lock of {@link Tiers}. The task thread may look without it.
 */
final class WriteBackCache {
  private static final int BUCKETS = 256;
  private static final long MAX_BYTES = 1 << 20;

  private static final int PEAK_MEMORY_CALLS = 512;

  /** How many pinned entries one trim passes over. */
  private static final int MAX_SKIPS = 4;

  /**
   * Up to this multiple of its size, the cache waits for a pinned entry. Those behind it are
   * usually pinned too, and passing over them would spoil the order.
   */
  private static final int PATIENCE = 5;

  private final @Nullable Entry[] buckets = new Entry[BUCKETS];
  private final ArrayDeque<Entry> queue = new ArrayDeque<>();
  private final HeapLedger ledger;
  private long bytes;
  private long peakBytes;

  WriteBackCache(HeapLedger ledger) {
    this.ledger = ledger;
  }

  @Nullable Entry find(Partition partition, int hash, Object key, Object namespace) {
    Entry entry = partition.hasCached() ? buckets[hash & (BUCKETS - 1)] : null;
    while (entry != null && !entry.is(partition, hash, key, namespace)) {
      entry = entry.nextInBucket;
    }
    return entry;
  }

  /** Visits the entries with a value. */
  void forEachWithHash(Partition partition, int hash, Consumer<Entry> visitor) {
    for (Entry entry = buckets[hash & (BUCKETS - 1)]; entry != null; entry = entry.nextInBucket) {
      if (entry.hash == hash && entry.partition.id == partition.id && entry.value != null) {
        visitor.accept(entry);
      }
    }
  }

  void add(Entry entry, Entry.Owner owner) {
    entry.owner = owner;
    entry.nextInBucket = buckets[entry.hash & (BUCKETS - 1)];
    buckets[entry.hash & (BUCKETS - 1)] = entry;
    queue.addLast(entry);
    entry.partition.addCached(1);
  }

  void resize(Entry entry, long newBytes) {
    bytes += newBytes - entry.bytes;
    peakBytes = Math.max(peakBytes, bytes);
    ledger.add(newBytes - entry.bytes);
    entry.bytes = newBytes;
  }

  /**
   * The room that large pinned entries have lately taken, and will again. Were it filled, each of
   * them would push hot entries out.
   */
  long reservedBytes() {
    return Math.max(0, peakBytes - Math.max(bytes, MAX_BYTES));
  }

  /** Whether the next entry to leave must be written back. */
  boolean isOldestDirty() {
    Entry oldest = queue.peekFirst();
    return oldest != null && oldest.dirty;
  }

  void forgetPeakSlowly() {
    peakBytes -= peakBytes / PEAK_MEMORY_CALLS;
  }

  /** Forgets an entry that is safe elsewhere. */
  @SuppressWarnings("ReferenceEquality")
  void remove(Entry entry) {
    Entry before = requireNonNull(buckets[entry.hash & (BUCKETS - 1)]);
    if (before == entry) {
      buckets[entry.hash & (BUCKETS - 1)] = entry.nextInBucket;
    } else {
      while (before.nextInBucket != entry) {
        before = requireNonNull(before.nextInBucket);
      }
      before.nextInBucket = entry.nextInBucket;
    }
    entry.partition.addCached(-1);
    resize(entry, 0);
    entry.owner = null;
    entry.value = null;
    entry.nextInBucket = null;
  }

  /** Retires the oldest entries until the cache is inside its bounds. */
  void trim(int maxEntries) {
    for (int skips = 0; skips < MAX_SKIPS && (queue.size() > maxEntries || bytes > MAX_BYTES); ) {
      if (retireOldest()) {
        continue;
      } else if (queue.size() <= PATIENCE * maxEntries && bytes <= MAX_BYTES) {
        return;
      }
      passOverOldest();
      skips++;
    }
  }

  /** Brings the other tiers up to date. Pinned entries stay in the cache as well. */
  void flush() {
    for (int left = queue.size(); left > 0; left--) {
      if (!retireOldest()) {
        Entry pinned = queue.getFirst();
        requireNonNull(pinned.owner).writeBack(pinned);
        passOverOldest();
      }
    }
  }

  /** Empties the cache into the hot tables. */
  void admitAll() {
    for (Entry entry = queue.peekFirst(); entry != null; entry = queue.peekFirst()) {
      if (entry.owner != null) {
        entry.owner.admit(entry, 0);
      }
      queue.removeFirst();
    }
  }

  void clear() {
    queue.clear();
    Arrays.fill(buckets, null);
  }

  /** False if it is pinned. Then it stays, as it does if its write fails. */
  private boolean retireOldest() {
    Entry oldest = queue.getFirst();
    boolean retired = oldest.owner == null || oldest.owner.retire(oldest);
    if (retired) {
      queue.removeFirst();
    }
    return retired;
  }

  private void passOverOldest() {
    queue.addLast(queue.removeFirst());
  }
}
