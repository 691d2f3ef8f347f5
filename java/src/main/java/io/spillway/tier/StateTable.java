package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import io.spillway.hot.Segment;
import io.spillway.size.EntrySizer;
import io.spillway.size.GrowthInPlace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One state's entries, wherever they are.
 *
 * <p>An entry is in its hot table or in the store, never in both. The ring caches the store, and is
 * the truth for the entries that it has. A {@code group} is a key group's position in the backend's
 * range. Keys and namespaces are in their {@linkplain KeyForm normal form}.
 */
@Internal
public final class StateTable<V> implements HotState {
  private static final long MAX_STAND_IN_BYTES = 128 << 10;

  public final KeyCodec keys;
  public final ValueCodec<V> values;
  public final TablePins pins;
  public final Guard guard;
  public final Sharing sharing;
  public final LastAccess last = new LastAccess();

  final Traffic traffic;
  final ColdEntries<V> cold;
  final Transfers<V> transfers;

  /** Both are null unless the job can change objects in place, and has such changes kept. */
  final @Nullable ReleasedObjects<V> released;

  private final @Nullable ResidentChanges<V> resident;

  private final RecentEntries recent = new RecentEntries();
  private final EqualKeyIndex equalKeys;
  private final RingAccess<V> viaRing;
  private final Tiers tiers;
  final int id;
  private final Layout layout;
  private final EntrySizer sizer;
  private final GrowthInPlace growth;
  private final @Nullable Partition[] partitions;
  private final List<Partition> used = new ArrayList<>();

  /** Whether the job can change a value that it was handed. */
  private final boolean mutable;

  private final boolean changesWhenExposed;

  private final boolean isParts;

  StateTable(
      Tiers tiers,
      Traffic traffic,
      int id,
      KeyCodec keys,
      ValueCodec<V> values,
      Sharing sharing,
      boolean isParts) {
    this.tiers = tiers;
    this.traffic = traffic;
    this.id = id;
    this.keys = keys;
    this.values = values;
    this.sharing = sharing;
    this.isParts = isParts;
    equalKeys = new EqualKeyIndex(tiers, traffic, id);
    cold = new ColdEntries<>(traffic, tiers, equalKeys, keys, values);
    guard = cold.guard;
    layout = new Layout(keys.keys.serializer, keys.namespaces.serializer, values.serializer);
    mutable = values.isMutable();
    changesWhenExposed = sharing == Sharing.SHARED && values.changesWhenExposed();
    pins = new TablePins(tiers, id, mutable, isParts, changesWhenExposed);
    if (changesWhenExposed) {
      ValueComparer<V> comparer = new ValueComparer<>(values, guard);
      released = new ReleasedObjects<>(tiers.releases, cold, values, comparer, recent);
      resident = new ResidentChanges<>(tiers.stamps, comparer, recent, released);
    } else {
      released = null;
      resident = null;
    }
    EntrySizer.Kind single =
        layout.unboxedValues ? EntrySizer.Kind.UNBOXED : EntrySizer.Kind.OBJECT;
    sizer =
        new EntrySizer(
            tiers.objectSizer,
            !layout.unboxedKeys,
            values.kind.isCollection() ? EntrySizer.Kind.COLLECTION : single,
            this::serializedBytes);
    growth = new GrowthInPlace(tiers.objectSizer);
    transfers = new Transfers<>(tiers, cold, sizer, pins, released, resident);
    viaRing = new RingAccess<>(tiers, this, released);
    partitions = new Partition[tiers.groups()];
  }

  /** The entry's value, or null. */
  public @Nullable V get(int group, Object key, Object namespace, Access access) {
    return get(group, key, namespace, access, 0);
  }

  /**
   * The same, but a spilled collection whose record is shorter than {@code maxPackedBytes} may come
   * {@link io.spillway.codec.Packed}. The caller may use it once, before the next call.
   */
  @SuppressWarnings("unchecked")
  public @Nullable V get(
      int group, Object key, Object namespace, Access access, long maxPackedBytes) {
    Partition partition = access(group, key, namespace);
    int hash = EntryKey.hash(key, namespace);
    boolean changing =
        access == Access.WRITE ? mutable : access == Access.EXPOSE && changesWhenExposed;
    if (changing && resident != null) {
      resident.noteUse(group, hash);
    }
    boolean coldFirst = viaRing.comesFirst() && !isAllHot(partition);
    if (coldFirst) {
      V value =
          viaRing.get(partition, hash, key, namespace, access, changing, false, maxPackedBytes);
      if (value != null) {
        tiers.noteMiss(traffic);
        return value;
      }
    }
    Segment segment = partition.hot.segment(hash);
    int slot = segment.find(hash, key, namespace);
    if (slot < 0) {
      if (isAllHot(partition)) {
        return null;
      }
      tiers.noteMiss(traffic);
      return coldFirst
          ? null
          : viaRing.get(partition, hash, key, namespace, access, changing, true, maxPackedBytes);
    }
    viaRing.noteHotHit();
    segment.reference(slot);
    return access != Access.READ && mutable
        ? handOut(partition.hot, segment, slot, key, namespace, changing)
        : (V) segment.value(slot);
  }

  public void put(int group, Object key, Object namespace, V value) {
    Partition partition = access(group, key, namespace);
    int hash = EntryKey.hash(key, namespace);
    if (resident != null) {
      resident.noteUse(group, hash);
    }
    RingEntry cached = tiers.ring.find(partition, hash, key, namespace);
    if (cached != null && cached.value == null && cached.hasOtherBytesThan(key, namespace)) {
      viaRing.dropAbsent(cached);
    } else if (cached != null) {
      viaRing.putCached(cached, value);
      return;
    }
    HotTable hot = partition.hot;
    Segment segment = hot.segment(hash);
    int slot = segment.find(hash, key, namespace);
    if (slot >= 0) {
      segment = hot.writable(segment, hash);
      segment.reference(slot);
      hot.setValue(segment, slot, value);
      hot.touch(segment, slot);
      if (!layout.unboxedValues) {
        hot.unshare(segment, slot);
        hot.setBytes(segment, slot, weigh(hash, key, namespace, value, segment.bytes(slot)));
      }
    } else if (!partition.stored && tiers.hasRoom()) {
      insertNew(hot, hash, key, namespace, value, weigh(hash, key, namespace, value, 0));
    } else {
      viaRing.putUncached(partition, hash, key, namespace, value);
    }
  }

  public void remove(int group, Object key, Object namespace) {
    Partition partition = access(group, key, namespace);
    int hash = EntryKey.hash(key, namespace);
    RingEntry cached = tiers.ring.find(partition, hash, key, namespace);
    if (cached != null) {
      viaRing.putCached(cached, null);
      return;
    }
    Segment segment = partition.hot.segment(hash);
    int slot = segment.find(hash, key, namespace);
    if (slot >= 0) {
      transfers.deleteHot(partition, segment, slot);
    } else if (partition.stored) {
      viaRing.putUncached(partition, hash, key, namespace, null);
    }
  }

  /**
   * Adds an entry that is known not to exist, to the heap whether or not that has room, or else to
   * the store. It ages no pinned entry.
   */
  public void addNew(int group, Object key, Object namespace, V value, boolean toHeap) {
    Partition partition = partition(group);
    if (toHeap) {
      insertNew(
          partition.hot,
          EntryKey.hash(key, namespace),
          key,
          namespace,
          value,
          sizer.estimate(key, namespace, value, 0));
    } else {
      synchronized (tiers) {
        cold.write(
            cold.entry(partition, EntryKey.hash(key, namespace), key, namespace),
            value,
            tiers.stamps.born());
      }
    }
  }

  /** False if using the entry would mean reading the store. */
  public boolean isAtHand(int group, Object key, Object namespace) {
    Partition partition = partition(group);
    int hash = EntryKey.hash(key, namespace);
    return !partition.stored
        || tiers.ring.find(partition, hash, key, namespace) != null
        || partition.hot.segment(hash).find(hash, key, namespace) >= 0;
  }

  /** The heap that an element of this table's collections takes on average. */
  public long elementBytes() {
    return sizer.unitBytes();
  }

  public byte[] keyBytes(Object key, Object namespace) {
    return cold.keyBytes(key, namespace);
  }

  /** The bytes under which the entry that was just read is stored. An equal key may have others. */
  public byte[] storedKeyBytes(int group, Object key, Object namespace) {
    Partition partition = partition(group);
    int hash = EntryKey.hash(key, namespace);
    RingEntry cached = tiers.ring.find(partition, hash, key, namespace);
    if (cached != null) {
      return cached.keyBytes;
    }
    Segment segment = partition.hot.segment(hash);
    int slot = segment.find(hash, key, namespace);
    return slot < 0
        ? keyBytes(key, namespace)
        : keyBytes(segment.key(slot), segment.namespace(slot));
  }

  /** True only if the key group has no entries. */
  public boolean isEmpty(int group) {
    Partition partition = partitions[group];
    return partition == null || (isAllHot(partition) && partition.hot.size() == 0);
  }

  /** See {@link Tiers#accesses}. */
  public long accesses() {
    return tiers.accesses();
  }

  /** See {@link Tiers#moves}. */
  public int moves() {
    return tiers.moves();
  }

  /** Reads an entry from any thread, with that thread's codecs, and moves nothing. */
  @SuppressWarnings("unchecked")
  public @Nullable V peek(
      int group, Object key, Object namespace, KeyCodec ownKeys, ValueCodec<V> ownValues) {
    int hash = EntryKey.hash(key, namespace);
    synchronized (tiers) {
      Partition partition = partitions[group];
      if (partition == null) {
        return null;
      }
      RingEntry entry = tiers.ring.find(partition, hash, key, namespace);
      Object value =
          entry != null ? entry.value : partition.hot.peekFromAnyThread(hash, key, namespace);
      if (entry != null || value != null) {
        return value == null ? null : unpackForQuery((V) value, ownValues);
      }
      ColdEntries<V> reader = new ColdEntries<>(traffic, tiers, equalKeys, ownKeys, ownValues);
      RingEntry equal = reader.findEqual(partition, hash, key, namespace);
      return reader.read(
          partition, equal != null ? equal.keyBytes : reader.keyBytes(key, namespace), 0);
    }
  }

  @Override
  public void forEachHotTable(ObjIntConsumer<HotTable> visitor) {
    used.forEach(partition -> visitor.accept(partition.hot, NativeStore.groupOf(partition.id)));
  }

  /** The job may change or refill the objects that it had last, while the view is being read. */
  @Override
  @SuppressWarnings("unchecked")
  public Map<Segment, Segment> standIns(int group) {
    Map<Segment, Segment> standIns = new HashMap<>();
    for (int hash : released == null ? List.<Integer>of() : recent.hashesIn(group)) {
      Segment segment = partition(group).hot.segment(hash);
      segment.forEachWithHash(
          hash,
          slot -> {
            if (segment.bytes(slot) <= MAX_STAND_IN_BYTES) {
              standIns
                  .computeIfAbsent(segment, Segment::thaw)
                  .setValue(slot, cold.copy((V) segment.value(slot)));
            }
          });
    }
    return standIns;
  }

  @Override
  public SegmentEncoder encoder(boolean withValues) {
    return new EntryEncoder<>(traffic.name, keys, values, withValues);
  }

  boolean allowsEviction() {
    return released == null || released.allowsEviction();
  }

  /** See {@link ResidentChanges#stampChanges}. */
  boolean stampLateChanges() {
    return resident != null && resident.stampChanges(used);
  }

  void beginEpoch() {
    if (resident != null) {
      resident.drawSamples(used);
    }
  }

  /** The partitions that have been used. */
  Stream<Partition> partitions() {
    return used.stream();
  }

  @Nullable Partition usedPartition(int group) {
    return partitions[group];
  }

  Partition partition(int group) {
    Partition partition = partitions[group];
    if (partition == null) {
      synchronized (tiers) {
        partition =
            new Partition(
                this,
                NativeStore.partition(id, group),
                new HotTable(layout, tiers.ledger, tiers.stamps),
                tiers.store);
        partitions[group] = partition;
        used.add(partition);
      }
    }
    return partition;
  }

  void clear() {
    Arrays.fill(partitions, null);
    used.clear();
  }

  /** Estimates the size of an entry whose value the job holds, and pins it. */
  long weigh(int hash, Object key, Object namespace, V value, long oldBytes) {
    long bytes = sizer.estimate(key, namespace, value, oldBytes);
    if (mutable) {
      pins.touch(hash, bytes);
      last.bytes = bytes;
    }
    return bytes;
  }

  /** Flink's SQL operators never change a key that they have handed in. */
  public Object ownKey(Object key) {
    return sharing == Sharing.WRITTEN_BACK ? key : cold.copyKey(keys.keys, key);
  }

  public Object ownNamespace(Object namespace) {
    return sharing == Sharing.WRITTEN_BACK ? namespace : cold.copyKey(keys.namespaces, namespace);
  }

  /** How much a value that the job may change is expected to grow. */
  long expectedGrowth(int hash, V value) {
    return mutable ? growth.expectedBytes(hash, value) : 0;
  }

  @SuppressWarnings("unchecked")
  private long serializedBytes(Object value) {
    return cold.estimateBytes((V) value);
  }

  /** The task may be changing the value, so a failure is the query's alone. */
  private V unpackForQuery(V value, ValueCodec<V> ownValues) {
    try {
      return ownValues.unpack(value);
    } catch (IOException e) {
      throw Guard.explain(traffic.name, "deserialize a value", e);
    }
  }

  private Partition access(int group, Object key, Object namespace) {
    guard.check();
    if (!isParts) {
      tiers.beforeAccess();
      if (--traffic.untilSample == 0) {
        tiers.observer.sample(this, key, namespace);
      }
    } else {
      tiers.partLookups++;
      traffic.otherLookups++;
    }
    last.reset();
    Partition partition = partition(group);
    partition.accesses++;
    return partition;
  }

  private void insertNew(
      HotTable hot, int hash, Object key, Object namespace, V value, long bytes) {
    hot.insert(hash, ownKey(key), ownNamespace(namespace), value, bytes, tiers.stamps.born());
  }

  /** A hot value that may be changed: copied first if a view holds it, and weighed again. */
  @SuppressWarnings("unchecked")
  private V handOut(
      HotTable hot, Segment found, int slot, Object key, Object namespace, boolean changing) {
    int hash = found.hash(slot);
    Segment segment = hot.writable(found, hash);
    V value = (V) segment.value(slot);
    if (changing) {
      hot.touch(segment, slot);
    }
    if (hot.unshare(segment, slot)) {
      value = cold.copy(value);
      hot.setValue(segment, slot, value);
    }
    long bytes = weigh(hash, key, namespace, value, segment.bytes(slot));
    hot.setBytes(segment, slot, bytes + (changing ? expectedGrowth(hash, value) : 0));
    return value;
  }

  private static boolean isAllHot(Partition partition) {
    return !partition.stored && partition.cached == 0;
  }
}
