package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.hot.HeapLedger;
import io.spillway.jit.OutOfLine;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A small cache over the store, so that a cold entry is deserialized once for a record's reads and
 * writes and pushes no hot entry out. Entries leave in the order they came, soon enough to die
 * young, and are written back as they leave.
 *
 * <p>Those that the store lacks have a longer queue of their own. Many jobs use a new entry a few
 * times and never again, and it is then written once and never read.
 *
 * <p>Entries come and go under the lock of {@link Tiers}. The task thread may look without it.
 */
final class WriteBackCache {
  private static final int BUCKETS = 2048;
  private static final long MAX_BYTES = 1 << 20;

  private static final int PEAK_MEMORY_CALLS = 512;

  /** How many pinned entries one trim passes over. */
  private static final int MAX_SKIPS = 4;

  /**
   * Up to this multiple of its size, the cache waits for a pinned entry. Those behind it are
   * usually pinned too, and passing over them would spoil the order.
   */
  private static final int PATIENCE = 5;

  /** The queue of new entries is this many times as long as the other. */
  private static final int NEWBORN_FACTOR = 32;

  private final @Nullable Entry[] buckets = new Entry[BUCKETS];
  private final ArrayDeque<Entry> fetched = new ArrayDeque<>();
  private final ArrayDeque<Entry> newborn = new ArrayDeque<>();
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
    (entry.maybeStored ? fetched : newborn).addLast(entry);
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
    Entry oldest = fetched.peekFirst();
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
    trim(newborn, NEWBORN_FACTOR * maxEntries);
    trim(fetched, maxEntries);
  }

  /** Brings the other tiers up to date. Pinned entries stay in the cache as well. */
  void flush() {
    for (ArrayDeque<Entry> queue : List.of(newborn, fetched)) {
      for (int left = queue.size(); left > 0; left--) {
        if (!retireOldest(queue)) {
          Entry pinned = queue.getFirst();
          requireNonNull(pinned.owner).writeBack(pinned);
          queue.addLast(queue.removeFirst());
        }
      }
    }
  }

  /** Empties the cache into the hot tables. */
  void admitAll() {
    for (ArrayDeque<Entry> queue : List.of(newborn, fetched)) {
      for (Entry entry = queue.peekFirst(); entry != null; entry = queue.peekFirst()) {
        if (entry.owner != null) {
          entry.owner.admit(entry, 0);
        }
        queue.removeFirst();
      }
    }
  }

  void clear() {
    fetched.clear();
    newborn.clear();
    Arrays.fill(buckets, null);
  }

  private void trim(ArrayDeque<Entry> queue, int maxEntries) {
    for (int skips = 0;
        skips < MAX_SKIPS && queue.size() > (bytes > MAX_BYTES ? 0 : maxEntries); ) {
      if (retireOldest(queue)) {
        continue;
      } else if (queue.size() <= PATIENCE * maxEntries && bytes <= MAX_BYTES) {
        return;
      }
      queue.addLast(queue.removeFirst());
      skips++;
    }
  }

  /** False if it is pinned. Then it stays, as it does if its write fails. */
  private static boolean retireOldest(ArrayDeque<Entry> queue) {
    Entry oldest = queue.getFirst();
    Entry.Owner owner = oldest.owner;
    boolean retired = owner == null || OutOfLine.get(() -> owner.retire(oldest));
    if (retired) {
      queue.removeFirst();
    }
    return retired;
  }
}
