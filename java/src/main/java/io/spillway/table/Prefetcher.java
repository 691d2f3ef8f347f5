package io.spillway.table;

import io.spillway.bridge.Need;
import io.spillway.jit.OutOfLine;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Has the disk read one state's entries before they are used. Rust's {@code store::prefetch}
 * explains the rounds. Nothing here counts as an access, or moves an entry.
 */
@Internal
public final class Prefetcher implements LookAhead.Target {
  private static final byte[] NO_BYTES = {};

  private final Tiers tiers;
  private final Partitions partitions;
  private final GuardedCodec<?> codec;
  private final LookAhead.Member member;

  Prefetcher(Tiers tiers, Partitions partitions, GuardedCodec<?> codec) {
    this.tiers = tiers;
    this.partitions = partitions;
    this.codec = codec;
    member = tiers.lookAhead.join(codec.keys.namespaces.serializer, this);
  }

  @Override
  public boolean prefetch(int group, Object key, Object namespace, Need need, int round) {
    return prefetch(group, key, namespace, need, NO_BYTES, round);
  }

  /** True if an operation on the entry has no read left to start. */
  public boolean prefetch(
      int group, Object key, Object namespace, Need need, byte[] mapKey, int round) {
    Partition partition = partitions.find(group);
    int hash = EntryKey.hash(key, namespace);
    if (partition == null
        || !partition.isStored()
        || tiers.cache.find(partition, hash, key, namespace) != null
        || partition.hot().segment(hash).find(hash, key, namespace) >= 0) {
      return true;
    }
    synchronized (tiers) {
      // A key that cannot be serialized fails the operation itself.
      DataOutputSerializer bytes = codec.tryKey(key, namespace);
      return bytes == null
          || tiers.store.prefetch(partition.id, bytes.getCopyOfBuffer(), need, mapKey, round);
    }
  }

  /** The same for the other states that a record usually needs if it begins with this one. */
  public boolean prefetchFollowers(int group, Object key, Object namespace, int round) {
    return member.prefetchFollowers(group, key, namespace, round);
  }

  /**
   * Prepares for a write that waits on the heap, and must then find the record that it replaces.
   */
  public void expectWrite(Entry entry) {
    if (tiers.meetsDisk()) {
      tiers.store.prefetch(entry.partition.id, entry.keyBytes, Need.ENTRY, NO_BYTES, 0);
    } else {
      tiers.store.expectWrite(entry.partition.id, entry.keyBytes);
    }
  }

  /** Says that the last access goes through the elements of a collection. */
  public void noteScan() {
    if (tiers.meetsDisk()) {
      member.noteScan();
    }
  }

  void noteAccess(int group, Object key, Object namespace) {
    if (tiers.meetsDisk()) {
      OutOfLine.run(() -> member.noteAccess(tiers.record(), group, key, namespace));
    }
  }
}
