package io.spillway.tier;

import io.spillway.key.KeyForm;
import org.jspecify.annotations.Nullable;

/** A cold entry's objects, for the short time that they are in use. */
final class RingEntry {
  final Partition partition;
  final int hash;
  final Object key;
  final Object namespace;
  final byte[] keyBytes;

  /** Null if there is no such entry, or it has been deleted. */
  @Nullable Object value;

  /** Whether the value is {@link io.spillway.codec.Packed}. */
  boolean packed;

  /** The value may differ from the store's. */
  boolean dirty;

  /** The value's bytes as they were read, if they are kept and nothing has been written since. */
  byte @Nullable [] readBytes;

  /** False once a read has shown that the store has no record under this key. */
  boolean maybeStored = true;

  /** Whether the job may have been handed the value itself, as opposed to elements of it. */
  boolean exposed;

  /** Whether the job may hold the value's objects, although it has not been handed them again. */
  boolean recalled;

  /**
   * Whether the store is known to have the key in its {@link EqualKeyIndex}, if it belongs there.
   */
  boolean indexed;

  /** Set when the entry leaves the ring, which may be before its turn. */
  boolean gone;

  long bytes;
  @Nullable RingEntry nextInBucket;

  RingEntry(Partition partition, int hash, Object key, Object namespace, byte[] keyBytes) {
    this.partition = partition;
    this.hash = hash;
    this.key = key;
    this.namespace = namespace;
    this.keyBytes = keyBytes;
  }

  /** For a key and a namespace that are the same as its own. */
  boolean hasOtherBytesThan(Object sameKey, Object sameNamespace) {
    return !KeyForm.haveSameBytes(key, sameKey) || !KeyForm.haveSameBytes(namespace, sameNamespace);
  }
}
