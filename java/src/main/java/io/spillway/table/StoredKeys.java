package io.spillway.table;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one state's entries in the store, for one thread. Used under the lock of {@link
 * Tiers}.
 */
@Internal
public final class StoredKeys {
  private final GuardedCodec<?> codec;
  private final EqualKeyIndex index;

  StoredKeys(GuardedCodec<?> codec, EqualKeyIndex index) {
    this.codec = codec;
    this.index = index;
  }

  /** The same keys, read with another thread's serializers. */
  public StoredKeys with(GuardedCodec<?> ownCodec) {
    return new StoredKeys(ownCodec, index);
  }

  /** An entry without a value. It keeps the key and the namespace that it is given. */
  public Entry entry(Partition partition, int hash, Object key, Object namespace) {
    return new Entry(
        partition, hash, key, namespace, codec.serializeKey(key, namespace).getCopyOfBuffer());
  }

  /** The entry that the store has under an equal key, or else one with copies of the job's key. */
  public Entry resolve(Partition partition, int hash, Object key, Object namespace) {
    Entry equal = findEqual(partition, hash, key, namespace);
    return equal != null
        ? equal
        : entry(partition, hash, codec.ownKey(key), codec.ownNamespace(namespace));
  }

  /** The entry that the store has under a key that equals this one, without its value, or null. */
  public @Nullable Entry findEqual(Partition partition, int hash, Object key, Object namespace) {
    if (!partition.isStored() || !EntryKey.goesByEquals(key, namespace)) {
      return null;
    }
    byte[] bytes = index.find(partition.group(), new EntryKey(key, namespace), this::indexedKey);
    return bytes == null ? null : decode(partition, bytes);
  }

  /** The entry of a record's key, without its value. */
  public Entry decode(Partition partition, byte[] bytes) {
    EntryKey key = codec.readKey(bytes);
    Entry entry = new Entry(partition, key.hashCode(), key.key, key.namespace, bytes);
    entry.indexed = true;
    return entry;
  }

  /** Notes that the store has a record for the entry. */
  public void add(Entry entry) {
    if (EntryKey.goesByEquals(entry.key, entry.namespace)) {
      index.add(
          entry.partition.group(),
          new EntryKey(entry.key, entry.namespace),
          entry.keyBytes,
          this::indexedKey);
      entry.indexed = true;
    }
  }

  /** Notes that it has none. */
  public void remove(Entry entry) {
    entry.indexed = false;
    if (EntryKey.goesByEquals(entry.key, entry.namespace)) {
      index.remove(
          entry.partition.group(), new EntryKey(entry.key, entry.namespace), entry.keyBytes);
    }
  }

  /** Whether it must hear of each record that leaves the store. */
  boolean isIndexed() {
    return index.isBuilt();
  }

  private @Nullable EntryKey indexedKey(byte[] bytes) {
    EntryKey key = codec.readKey(bytes);
    return EntryKey.goesByEquals(key.key, key.namespace) ? key : null;
  }
}
