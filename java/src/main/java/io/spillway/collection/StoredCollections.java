package io.spillway.collection;

import io.spillway.bridge.NativeCollections;
import io.spillway.bridge.Reply;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.retention.ReleasedObjects;
import io.spillway.retention.ValueComparer;
import io.spillway.table.AccessCounters;
import io.spillway.table.Entry;
import io.spillway.table.EntryKey;
import io.spillway.table.EntryWeigher;
import io.spillway.table.GuardedCodec;
import io.spillway.table.Partition;
import io.spillway.table.Prefetcher;
import io.spillway.table.SpilledValues;
import io.spillway.table.StateTable;
import io.spillway.table.StoredKeys;
import io.spillway.table.TableContext;
import io.spillway.table.Tiers;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * One state's lists or maps of type {@code C} in the store, whose parts are of type {@code P}. Used
 * under the lock of {@link Tiers}.
 */
abstract class StoredCollections<C, P> implements SpilledValues<C>, HeldParts.Storage<P> {
  /** What one call carries of a collection that moves to the store for being too large. */
  static final int BATCH_BYTES = 16 << 10;

  static final byte[] NO_BYTES = {};

  private static final int VERSIONS = 64;

  final Tiers tiers;
  final NativeCollections natives;
  final GuardedCodec<C> codec;
  final EntryWeigher<C> weigher;
  final AccessCounters counters;
  final Prefetcher prefetcher;
  final HeldParts<P> held;

  /** Whether the job may change elements in place, and has such changes kept. */
  final boolean sharesElements;

  private final StoredKeys keys;

  /** The entry of the last call, since a record's calls are mostly on one. */
  private @Nullable Entry last;

  /**
   * By the hash of an entry, so that a write to one collection seldom makes a page of another
   * stale.
   */
  private final int[] versions = new int[VERSIONS];

  StoredCollections(TableContext<C> context, ValueCodec<?> parts) {
    tiers = context.tiers;
    natives = new NativeCollections(tiers.store);
    codec = context.codec;
    weigher = context.weigher;
    counters = context.counters;
    prefetcher = context.prefetcher;
    keys = context.keys;
    ReleasedObjects released =
        codec.values.elementSerializer.isImmutableType() ? null : context.released;
    sharesElements = released != null;
    held = new HeldParts<>(tiers, this, new ValueComparer(parts, codec.failures), released);
  }

  /**
   * The most heap that a collection may take when it is read as one object. It can then still grow.
   */
  final long maxReadBytes() {
    return tiers.maxBytesOf(codec.values.kind) / 4 * 3;
  }

  /** The entry under which the store has a collection, or would. */
  final Entry open(Partition partition, int hash, Object key, Object namespace) {
    Entry entry = last;
    if (entry == null
        || !entry.is(partition, hash, key, namespace)
        || EntryKey.goesByEquals(key, namespace)) {
      entry = keys.resolve(partition, hash, key, namespace);
      HeldParts<P>.Holding holding = held.of(entry);
      entry = holding != null ? holding.entry : entry;
      last = entry;
    }
    return entry;
  }

  /**
   * Changes whenever elements that were read of an entry with this hash may have gone out of date.
   */
  final int version(int hash) {
    return versions[hash & (VERSIONS - 1)];
  }

  @Override
  public final Entry read(Entry wanted, boolean mayChange, boolean anySize) {
    Entry equal = keys.findEqual(wanted.partition, wanted.hash, wanted.key, wanted.namespace);
    Entry entry = equal != null ? equal : wanted;
    entry.value = assemble(entry, anySize ? StateTable.ANY_SIZE : maxReadBytes());
    entry.oversize &= !anySize;
    if (entry.oversize) {
      return entry;
    }
    if (held.of(entry) != null) {
      entry.dirty = true;
      entry.recalled = sharesElements;
    }
    // A snapshot may have brought a collection without elements.
    entry.dirty |= entry.value == null && entry.maybeStored;
    noteReplaced(entry);
    return entry;
  }

  /** It leaves the store alone if the elements still have the bytes that were read. */
  @Override
  public final void write(Entry entry, C value, int stamp) {
    if (codec.values.isEmpty(value)) {
      delete(entry);
      return;
    }
    byte[] readElements = entry.readBytes;
    entry.readBytes = null;
    DataOutputSerializer whole = codec.serialize(NO_BYTES, value);
    counters.writtenBytes += whole.length();
    if (GuardedCodec.isUnchanged(whole, 1, readElements)) {
      return;
    }
    noteWrite(entry, natives.put(entry.partition.id, entry.keyBytes, whole, stamp));
    noteReplaced(entry);
  }

  @Override
  public final void delete(Entry entry) {
    clear(entry, false);
  }

  @Override
  public final int take(Entry entry) {
    Reply reply = noteWrite(entry, natives.take(entry.partition.id, entry.keyBytes));
    noteReplaced(entry);
    return (int) reply.number(0);
  }

  @Override
  public final RecordBatch loadable(Partition partition) {
    return new RecordBatch(natives.loadable(partition.id));
  }

  @Override
  public final Entry decode(Partition partition, RecordBatch record) {
    return read(keys.decode(partition, record.copyKey()), false, false);
  }

  @Override
  public void forget(Entry entry) {
    noteReplaced(entry);
  }

  @Override
  public final void writeOversize(Entry entry, C value, long heapBytes) {
    long writtenBefore = counters.writtenBytes;
    writeInParts(entry, value, heapBytes);
    held.write(entry, false);
    markOversize(entry, counters.writtenBytes - writtenBefore, heapBytes);
  }

  @Override
  public final void flush(boolean betweenRecords) {
    held.flush(betweenRecords);
  }

  @Override
  public final void trim() {
    held.trim();
  }

  /**
   * The whole collection, with the parts that are held. Null if it is empty or takes more heap than
   * {@code maxBytes}. It says in the entry what it has found.
   */
  abstract @Nullable C assemble(Entry entry, long maxBytes);

  /** Writes or holds the elements of a collection that does not exist. */
  abstract void writeInParts(Entry entry, C value, long heapBytes);

  /**
   * Deletes a collection at once. If it {@code staysReadable}, cursors can go on until the record
   * ends.
   */
  final void clear(Entry entry, boolean staysReadable) {
    if (staysReadable) {
      held.write(entry, true);
    }
    noteReplaced(entry);
    if (entry.partition.isStored()) {
      noteWrite(entry, natives.clear(entry.partition.id, entry.keyBytes, staysReadable));
    }
  }

  /** Says that a collection is too large, as so many of its bytes took so much heap. */
  final void markOversize(Entry entry, long bytes, long heapBytes) {
    long fittingBytes = (long) ((double) bytes / heapBytes * maxReadBytes());
    note(
        entry,
        natives.markOversize(entry.partition.id, entry.keyBytes, fittingBytes, maxReadBytes()));
    entry.oversize = true;
  }

  /** Takes in what the store has said of a collection. */
  final Reply note(Entry entry, Reply reply) {
    entry.partition.setStored(reply.partitionIsUsed());
    entry.maybeStored = reply.exists();
    entry.oversize = reply.isOversize();
    entry.costly = reply.isCostly();
    entry.provedHot |= reply.provedHot();
    counters.readBytes += reply.bytes.length;
    return reply;
  }

  /** The same after a change. */
  final Reply noteWrite(Entry entry, Reply reply) {
    codec.trimBuffer();
    if (reply.exists()) {
      keys.add(entry);
    } else {
      keys.remove(entry);
    }
    return note(entry, reply);
  }

  final void noteChange(Entry entry) {
    versions[entry.hash & (VERSIONS - 1)]++;
  }

  private void noteReplaced(Entry entry) {
    held.drop(entry);
    noteChange(entry);
    last = null;
  }
}
