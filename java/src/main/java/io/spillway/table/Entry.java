package io.spillway.table;

import io.spillway.key.KeyForm;
import io.spillway.retention.HeldValue;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** An entry that is in no hot table: its key in both forms, and its value while that is in use. */
@Internal
public final class Entry extends HeldValue {
  public final Partition partition;
  public final int hash;
  public final Object key;
  public final Object namespace;
  public final byte[] keyBytes;

  /** False once a read has shown that the store has no record under this key. */
  public boolean maybeStored = true;

  /** Whether a read has shown that it deserves the heap even when that has no room. */
  public boolean provedHot;

  /** Whether it is a collection that is too large to be one object. */
  public boolean oversize;

  /** Whether it is a map that is still cheaper to use in the store than to load. */
  public boolean costly;

  /**
   * Whether the store is known to have the key in its {@link EqualKeyIndex}, if it belongs there.
   */
  boolean indexed;

  /** Null unless it is in the write-back cache, which it may leave before its turn. */
  @Nullable Owner owner;

  @Nullable Entry nextInBucket;

  Entry(Partition partition, int hash, Object key, Object namespace, byte[] keyBytes) {
    this.partition = partition;
    this.hash = hash;
    this.key = key;
    this.namespace = namespace;
    this.keyBytes = keyBytes;
  }

  public boolean is(
      Partition otherPartition, int otherHash, Object otherKey, Object otherNamespace) {
    return hash == otherHash
        && partition.id == otherPartition.id
        && (key == otherKey || otherKey.equals(key))
        && otherNamespace.equals(namespace);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Entry && ((Entry) other).is(partition, hash, key, namespace);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  /** The same entry, without a value. */
  Entry bare() {
    Entry bare = new Entry(partition, hash, key, namespace, keyBytes);
    bare.indexed = indexed;
    return bare;
  }

  /** For a key and a namespace that are the same as its own. */
  boolean hasOtherBytesThan(Object sameKey, Object sameNamespace) {
    return !KeyForm.haveSameBytes(key, sameKey) || !KeyForm.haveSameBytes(namespace, sameNamespace);
  }

  /** What takes one state's entries out of the write-back cache. */
  interface Owner {
    /** Moves it to the tier in which it belongs. False if it must stay. */
    boolean retire(Entry entry);

    /**
     * Brings the store up to date. The entry stays dirty, since the job may still hold its value.
     */
    void writeBack(Entry entry);

    /** Moves it to the hot table, where it counts as having grown so much. */
    void admit(Entry entry, long growthBytes);
  }
}
