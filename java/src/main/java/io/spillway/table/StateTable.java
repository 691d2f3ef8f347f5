package io.spillway.table;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import io.spillway.hot.Segment;
import io.spillway.retention.ValueComparer;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One state's entries, wherever they are.
 *
 * <p>An entry is in its hot table or in the store, never in both. The write-back cache is in front
 * of the store, and is the truth for the entries that it has. A {@code group} is a key group's
 * position in the backend's range. Keys and namespaces are in their {@linkplain KeyForm normal
 * form}.
 */
@Internal
public final class StateTable<V> {
  /** As a limit on a collection, it takes any. */
  public static final long ANY_SIZE = Long.MAX_VALUE;

  public final GuardedCodec<V> codec;
  public final AccessCounters counters;
  public final StoredKeys keys;
  public final EntryWeigher<V> weigher;
  public final TierMoves<V> moves;
  public final Partitions partitions;
  public final Prefetcher prefetcher;
  final SpilledValues<V> spilled;

  /** Both are null unless the job can change objects in place, and has such changes kept. */
  final @Nullable ReleasedEntries<V> released;

  private final @Nullable ResidentChanges resident;
  private final RecentEntries recent = new RecentEntries();
  private final CacheAccess<V> viaCache;
  private final Tiers tiers;
  private final Layout layout;

  /** Whether the job can change a value that it was handed. */
  private final boolean mutable;

  private final boolean isCollection;

  public StateTable(TableContext<V> context, SpilledValues<V> spilled) {
    this.spilled = spilled;
    tiers = context.tiers;
    codec = context.codec;
    counters = context.counters;
    keys = context.keys;
    weigher = context.weigher;
    layout = context.layout;
    mutable = codec.values.isMutable();
    isCollection = codec.values.kind.isCollection();
    if (context.released != null) {
      released = new ReleasedEntries<>(context.released, spilled, codec, recent);
      resident =
          new ResidentChanges(
              tiers.stamps,
              new ValueComparer(codec.values, codec.failures),
              recent,
              context.released,
              tiers.newRandom());
    } else {
      released = null;
      resident = null;
    }
    moves = new TierMoves<>(context, spilled, released, resident);
    viaCache = new CacheAccess<>(context, spilled, moves, released);
    partitions = context.partitions;
    prefetcher = context.prefetcher;
  }

  /** The entry's value, or null. Any state may move first. */
  public @Nullable V get(int group, Object key, Object namespace, Access access) {
    return lookUp(access(group, key, namespace), key, namespace, access, true, ANY_SIZE);
  }

  /**
   * Counts an access of the job's, and lets any state move. It comes first, so that no slot changes
   * under a lookup.
   */
  public Partition access(int group, Object key, Object namespace) {
    codec.failures.check();
    tiers.beforeAccess();
    if (--counters.untilSample == 0) {
      tiers.sampleKey(counters, () -> codec.tryKey(key, namespace));
    }
    prefetcher.noteAccess(group, key, namespace);
    return partitions.get(group);
  }

  /**
   * The entry's value, or null if there is none or it is a collection that stays in the store.
   *
   * @param reads whether to read a stored collection as one object, if it is small enough
   * @param maxBytes a collection that takes more heap moves to the store
   */
  @SuppressWarnings("unchecked")
  public @Nullable V lookUp(
      Partition partition,
      Object key,
      Object namespace,
      Access access,
      boolean reads,
      long maxBytes) {
    int hash = EntryKey.hash(key, namespace);
    boolean changing =
        access == Access.WRITE ? mutable : access == Access.EXPOSE && resident != null;
    if (changing && resident != null) {
      resident.noteUse(partition.group(), hash);
    }
    boolean coldFirst = viaCache.comesFirst() && !partition.isAllHot();
    Entry cached =
        coldFirst ? viaCache.find(partition, hash, key, namespace, changing, false, reads) : null;
    if (cached == null) {
      Segment segment = partition.hot().segment(hash);
      int slot = segment.find(hash, key, namespace);
      if (slot >= 0) {
        viaCache.noteHotHit();
        segment.reference(slot);
        return mutable && (access != Access.READ || maxBytes != ANY_SIZE)
            ? handOut(partition, segment, slot, key, namespace, access, changing, maxBytes)
            : (V) segment.value(slot);
      } else if (partition.isAllHot()) {
        return null;
      }
      cached =
          coldFirst ? null : viaCache.find(partition, hash, key, namespace, changing, true, reads);
    }
    tiers.noteMiss(counters);
    if (cached == null) {
      return null;
    }
    V value = (V) requireNonNull(cached.value);
    cached.dirty |= changing;
    cached.exposed |= access == Access.EXPOSE;
    return keep(cached, value, maxBytes) ? value : null;
  }

  /** For an entry that is not hot: false if it is known not to be in the store either. */
  public boolean mayBeStored(Partition partition, int hash, Object key, Object namespace) {
    return partition.isStored() && tiers.cache.find(partition, hash, key, namespace) == null;
  }

  /**
   * Puts a stored collection that the caller has just read whole in the write-back cache. Needs the
   * lock of {@link Tiers}.
   */
  public void cache(Entry stored, V value) {
    Entry entry = stored.bare();
    entry.value = value;
    tiers.trimCache();
    spilled.forget(entry);
    tiers.cache.add(entry, moves);
    keep(entry, value, ANY_SIZE);
  }

  /**
   * Notes in the write-back cache that the store has just been found to lack a collection. Needs
   * the lock.
   */
  public void cacheAbsence(Entry absent) {
    Entry entry = absent.bare();
    entry.maybeStored = false;
    tiers.trimCache();
    tiers.cache.add(entry, moves);
  }

  /** Moves a stored collection to the heap. False if it turns out too large. */
  public boolean load(Entry stored) {
    synchronized (tiers) {
      Entry entry = spilled.read(stored.bare(), false, false);
      moves.load(entry);
      if (entry.value != null) {
        weigher.pin(entry.hash, entry.bytes);
        if (resident != null) {
          resident.noteUse(entry.partition.group(), entry.hash);
        }
      }
      tiers.noteMove();
      return !entry.oversize;
    }
  }

  /** Any state may move first. */
  public void put(int group, Object key, Object namespace, V value) {
    put(access(group, key, namespace), key, namespace, value);
  }

  public void put(Partition partition, Object key, Object namespace, V value) {
    int hash = EntryKey.hash(key, namespace);
    long maxBytes = isCollection ? tiers.maxBytesOf(codec.values.kind) : ANY_SIZE;
    if (resident != null) {
      resident.noteUse(partition.group(), hash);
    }
    Entry cached = tiers.cache.find(partition, hash, key, namespace);
    if (cached != null && cached.value == null && cached.hasOtherBytesThan(key, namespace)) {
      viaCache.dropAbsent(cached);
      cached = null;
    }
    if (cached == null) {
      HotTable hot = partition.hot();
      Segment segment = hot.segment(hash);
      int slot = segment.find(hash, key, namespace);
      if (slot >= 0 || (!partition.isStored() && tiers.hasRoom())) {
        long bytes =
            slot >= 0
                ? replaceHot(partition, hot.writable(segment, hash), slot, key, namespace, value)
                : insertHot(partition, hash, key, namespace, value);
        if (bytes > maxBytes) {
          moveToStore(partition, key, namespace, value, bytes);
        }
        return;
      }
      cached = viaCache.addBlindly(partition, hash, key, namespace);
    }
    viaCache.set(cached, value);
    keep(cached, value, maxBytes);
  }

  /** Any state may move first. */
  public void remove(int group, Object key, Object namespace) {
    remove(access(group, key, namespace), key, namespace);
  }

  public void remove(Partition partition, Object key, Object namespace) {
    int hash = EntryKey.hash(key, namespace);
    Entry cached = tiers.cache.find(partition, hash, key, namespace);
    if (cached != null) {
      viaCache.set(cached, null);
      return;
    }
    Segment segment = partition.hot().segment(hash);
    int slot = segment.find(hash, key, namespace);
    if (slot >= 0) {
      moves.deleteHot(partition, segment, slot);
    } else if (partition.isStored()) {
      viaCache.set(viaCache.addBlindly(partition, hash, key, namespace), null);
    }
  }

  /** Reads an entry from any thread, with that thread's codecs, and moves nothing. */
  @SuppressWarnings("unchecked")
  public @Nullable V peek(
      int group, Object key, Object namespace, KeyCodec ownKeys, ValueCodec<V> ownValues) {
    int hash = EntryKey.hash(key, namespace);
    synchronized (tiers) {
      Partition partition = partitions.peek(group);
      if (partition == null) {
        return null;
      }
      Entry entry = tiers.cache.find(partition, hash, key, namespace);
      Object value =
          entry != null ? entry.value : partition.hot().peekFromAnyThread(hash, key, namespace);
      if (entry != null || value != null) {
        return (V) value;
      }
      GuardedCodec<V> own = new GuardedCodec<>(ownKeys, ownValues, codec.sharing, codec.failures);
      return spilled.peek(keys.with(own).resolve(partition, hash, key, namespace), own);
    }
  }

  /** The hashes of a key group's entries whose objects the job had last, and may still change. */
  public List<Integer> lastUsedIn(int group) {
    return released == null ? List.of() : recent.hashesIn(group);
  }

  /** Whether a hot entry counts as changed once the job has read it. */
  public boolean countsReadsAsChanges() {
    return resident != null;
  }

  /** Stores what the job has changed in objects that have spilled. */
  public void saveLateChanges() {
    if (released != null) {
      released.objects.saveChanges();
    }
  }

  /** See {@link ResidentChanges#stampChanges}. */
  public boolean stampLateChanges() {
    return resident != null && resident.stampChanges(partitions.existing());
  }

  /** Moves all entries to the store, for another table to serve. Nobody may hold their objects. */
  public void close() {
    synchronized (tiers) {
      weigher.stopPinning();
      tiers.cache.flush();
      spilled.flush(true);
      while (partitions.account.entries() > 0) {
        moves.evictSome();
      }
      partitions.existing().forEach(Partition::drop);
      partitions.clear();
    }
  }

  public void beginEpoch() {
    if (resident != null) {
      resident.drawSamples(partitions.existing());
    }
  }

  private long insertHot(Partition partition, int hash, Object key, Object namespace, V value) {
    long bytes = weigher.weigh(partition, hash, key, namespace, value, 0);
    partition
        .hot()
        .insert(
            hash,
            codec.ownKey(key),
            codec.ownNamespace(namespace),
            value,
            bytes,
            tiers.stamps.born());
    return bytes;
  }

  private long replaceHot(
      Partition partition, Segment segment, int slot, Object key, Object namespace, V value) {
    HotTable hot = partition.hot();
    segment.reference(slot);
    hot.setValue(segment, slot, value);
    hot.touch(segment, slot);
    if (layout.unboxedValues) {
      return 0;
    }
    hot.unshare(segment, slot);
    long bytes =
        weigher.weigh(partition, segment.hash(slot), key, namespace, value, segment.bytes(slot));
    hot.setBytes(segment, slot, bytes);
    return bytes;
  }

  /** A hot value that may be changed is copied first if a view holds it, and weighed again. */
  @SuppressWarnings("unchecked")
  private @Nullable V handOut(
      Partition partition,
      Segment found,
      int slot,
      Object key,
      Object namespace,
      Access access,
      boolean changing,
      long maxBytes) {
    HotTable hot = partition.hot();
    int hash = found.hash(slot);
    Segment segment = access == Access.READ ? found : hot.writable(found, hash);
    V value = (V) segment.value(slot);
    if (access != Access.READ && hot.unshare(segment, slot)) {
      value = codec.copy(value);
      hot.setValue(segment, slot, value);
    }
    long bytes = segment.bytes(slot);
    if (changing) {
      hot.touch(segment, slot);
      bytes = weigher.weigh(partition, hash, key, namespace, value, bytes);
      hot.setBytes(segment, slot, bytes + weigher.expectedGrowth(hash, value));
    } else if (access != Access.READ) {
      weigher.pin(hash, bytes);
    }
    if (bytes <= maxBytes) {
      return value;
    }
    moveToStore(partition, segment.key(slot), segment.namespace(slot), value, bytes);
    return null;
  }

  /**
   * Weighs a cached entry that has just been used. False if it was too large, and has moved to the
   * store.
   */
  private boolean keep(Entry cached, V value, long maxBytes) {
    long bytes =
        weigher.weigh(
            cached.partition, cached.hash, cached.key, cached.namespace, value, cached.bytes);
    if (bytes > maxBytes) {
      moveToStore(cached.partition, cached.key, cached.namespace, value, bytes);
    } else {
      viaCache.keep(cached, value, bytes);
    }
    return bytes <= maxBytes;
  }

  private void moveToStore(Partition partition, Object key, Object namespace, V value, long bytes) {
    int hash = EntryKey.hash(key, namespace);
    synchronized (tiers) {
      remove(partition, key, namespace);
      Entry absent = tiers.cache.find(partition, hash, key, namespace);
      if (absent != null) {
        viaCache.dropAbsent(absent);
      }
      spilled.writeOversize(keys.resolve(partition, hash, key, namespace), value, bytes);
      tiers.noteMove();
    }
  }
}
