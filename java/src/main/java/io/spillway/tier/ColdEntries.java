package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.Stamps;
import io.spillway.key.KeyForm;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One state's records in the store, as objects. Used under the lock of {@link Tiers}. */
final class ColdEntries<V> {
  private static final int BUFFER_BYTES = 256;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;
  private static final byte[] NO_BYTES = {};

  final Guard guard;

  private final Traffic traffic;
  private final NativeStore store;
  private final EqualKeyIndex equalKeys;
  private final KeyCodec keys;
  private final ValueCodec<V> values;
  private final Onlooking onlooking = new Onlooking();
  private final DataInputDeserializer in = new DataInputDeserializer();
  private DataOutputSerializer out = new DataOutputSerializer(BUFFER_BYTES);

  ColdEntries(
      Traffic traffic, Tiers tiers, EqualKeyIndex equalKeys, KeyCodec keys, ValueCodec<V> values) {
    this.guard = new Guard(traffic.name, tiers);
    this.traffic = traffic;
    this.store = tiers.store;
    this.equalKeys = equalKeys;
    this.keys = keys;
    this.values = values;
  }

  byte[] keyBytes(Object key, Object namespace) {
    return serializeKey(key, namespace).getCopyOfBuffer();
  }

  /** An entry without a value, which is in no ring. */
  RingEntry entry(Partition partition, int hash, Object key, Object namespace) {
    return new RingEntry(partition, hash, key, namespace, keyBytes(key, namespace));
  }

  /** The entry that the store has under a key that equals this one, without its value, or null. */
  @Nullable RingEntry findEqual(Partition partition, int hash, Object key, Object namespace) {
    if (!partition.stored || !EntryKey.goesByEquals(key, namespace)) {
      return null;
    }
    byte[] bytes =
        equalKeys.find(partition.group(), new EntryKey(key, namespace), this::indexedKey);
    return bytes == null ? null : decodeKey(partition, bytes);
  }

  /** Whether records may leave the store only through this class. */
  boolean indexesKeys() {
    return equalKeys.isBuilt();
  }

  /** Valid until the next call of any method. */
  DataOutputSerializer serializeKey(Object key, Object namespace) {
    try {
      out.clear();
      keys.write(key, namespace, out);
      return out;
    } catch (Throwable e) {
      throw guard.failure("serialize a key", e);
    }
  }

  /** The same, but null if that fails, which matters only once the key has to be serialized. */
  @Nullable DataOutputSerializer tryKey(Object key, Object namespace) {
    try {
      out.clear();
      keys.write(key, namespace, out);
      return out;
    } catch (IOException | RuntimeException e) {
      return null;
    } catch (Error e) {
      throw guard.failure("serialize a key", e);
    }
  }

  /** A collection may stay packed if its record is shorter than {@code maxPackedBytes}. */
  @Nullable V read(Partition partition, byte[] keyBytes, long maxPackedBytes) {
    return store.get(partition.id, keyBytes, in) ? readValue(maxPackedBytes) : null;
  }

  /** The bytes of the value that was read last, if they are likely to save a write. */
  byte @Nullable [] bytesWorthKeeping() {
    return onlooking.wantsCopy() ? store.copyShortValue() : null;
  }

  V unpack(V value) {
    try {
      return values.unpack(value);
    } catch (Throwable e) {
      throw guard.failure("deserialize a value", e);
    }
  }

  boolean isEmpty(V value) {
    return values.isEmpty(value);
  }

  /**
   * Stores the value, or deletes the record if the value is an empty collection. See {@link
   * NativeStore#put}.
   */
  void write(RingEntry entry, V value, int stamp) {
    writeUnlessSame(entry, value, stamp, null);
  }

  /** The same, but it leaves the store alone if the value still has the bytes that were read. */
  void writeUnlessSame(RingEntry entry, V value, int stamp, byte @Nullable [] readBytes) {
    if (values.isEmpty(value)) {
      delete(entry);
      return;
    }
    Partition partition = entry.partition;
    byte[] keyBytes = entry.keyBytes;
    try {
      out.clear();
      out.write(keyBytes);
      values.write(value, out);
      Limit.checkRecordValue(out.length() - keyBytes.length);
    } catch (Throwable e) {
      throw guard.failure("serialize a value", e);
    }
    traffic.writtenBytes += out.length() - keyBytes.length;
    if (readBytes != null
        && Arrays.equals(
            out.getSharedBuffer(), keyBytes.length, out.length(), readBytes, 0, readBytes.length)) {
      onlooking.noteUnchanged();
      return;
    }
    // Set first, because a write that fails may have been applied.
    partition.stored = true;
    store.put(partition.id, out, keyBytes.length, stamp);
    if (out.getSharedBuffer().length > MAX_KEPT_BUFFER_BYTES) {
      out = new DataOutputSerializer(BUFFER_BYTES);
    }
    if (!entry.indexed && EntryKey.goesByEquals(entry.key, entry.namespace)) {
      equalKeys.add(
          partition.group(), new EntryKey(entry.key, entry.namespace), keyBytes, this::indexedKey);
      entry.indexed = true;
    }
  }

  void delete(RingEntry entry) {
    Partition partition = entry.partition;
    if (partition.stored) {
      partition.stored = store.remove(partition.id, entry.keyBytes);
      unindex(entry);
    }
  }

  /** Removes a record that moves to the heap, and returns its stamp. */
  int take(RingEntry entry) {
    Partition partition = entry.partition;
    if (!partition.stored) {
      return Stamps.NONE;
    }
    long answer = store.take(partition.id, entry.keyBytes);
    unindex(entry);
    partition.stored = answer >>> 32 != 0;
    return (int) answer;
  }

  /** Zero if the value cannot be serialized, which matters only once it has to be. */
  long estimateBytes(V value) {
    try {
      return values.estimateBytes(value, new DataOutputSerializer(BUFFER_BYTES));
    } catch (IOException | RuntimeException e) {
      return 0;
    } catch (Error e) {
      throw guard.failure("measure a value", e);
    }
  }

  V copy(V value) {
    try {
      return values.copy(value);
    } catch (Throwable e) {
      throw guard.failure("copy a value", e);
    }
  }

  Object copyKey(KeyForm<?> form, Object key) {
    try {
      return form.copy(key);
    } catch (Throwable e) {
      throw guard.failure("copy a key", e);
    }
  }

  /** The objects of the batch's current record. */
  RingEntry decode(Partition partition, RecordBatch record) {
    RingEntry entry = decodeKey(partition, record.copyKey());
    record.value(in);
    entry.value = readValue(0);
    return entry;
  }

  private RingEntry decodeKey(Partition partition, byte[] bytes) {
    EntryKey key = readKey(bytes);
    RingEntry entry = new RingEntry(partition, key.hashCode(), key.key, key.namespace, bytes);
    entry.indexed = true;
    return entry;
  }

  private @Nullable EntryKey indexedKey(byte[] bytes) {
    EntryKey key = readKey(bytes);
    return EntryKey.goesByEquals(key.key, key.namespace) ? key : null;
  }

  private EntryKey readKey(byte[] bytes) {
    try {
      in.setBuffer(bytes);
      return new EntryKey(keys.readKey(in), keys.readNamespace(in));
    } catch (Throwable e) {
      throw guard.failure("deserialize a key", e);
    }
  }

  private void unindex(RingEntry entry) {
    entry.indexed = false;
    if (EntryKey.goesByEquals(entry.key, entry.namespace)) {
      equalKeys.remove(
          entry.partition.group(), new EntryKey(entry.key, entry.namespace), entry.keyBytes);
    }
  }

  private V readValue(long maxPackedBytes) {
    try {
      traffic.readBytes += in.available();
      boolean large = in.available() > MAX_KEPT_BUFFER_BYTES;
      V value = in.available() < maxPackedBytes ? values.readPacked(in, guard) : values.read(in);
      if (large) {
        in.setBuffer(NO_BYTES);
      }
      return value;
    } catch (Throwable e) {
      throw guard.failure("deserialize a value", e);
    }
  }
}
