package io.spillway.tier;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.hot.Stamps;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One state's records in the store, as objects. Used under the lock of {@link Tiers}. */
final class ColdEntries<K, N, V> {
  private static final int BUFFER_BYTES = 256;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;
  private static final byte[] NO_BYTES = {};

  final ContractChecks checks;
  final Guard guard;

  private final Traffic traffic;
  private final NativeStore store;
  private final KeyCodec<K, N> keys;
  private final ValueCodec<V> values;
  private final Onlooking onlooking = new Onlooking();
  private final DataInputDeserializer in = new DataInputDeserializer();
  private DataOutputSerializer out = new DataOutputSerializer(BUFFER_BYTES);

  ColdEntries(Traffic traffic, Tiers tiers, KeyCodec<K, N> keys, ValueCodec<V> values) {
    this.guard = new Guard(traffic.name, tiers);
    this.traffic = traffic;
    this.store = tiers.store;
    this.checks = new ContractChecks(traffic.name);
    this.keys = keys;
    this.values = values;
  }

  byte[] keyBytes(K key, N namespace) {
    byte[] bytes = serializeKey(key, namespace).getCopyOfBuffer();
    try {
      checks.keySpills(key, namespace, bytes, keys);
    } catch (Error e) {
      throw guard.failure("check a key", e);
    }
    return bytes;
  }

  /** Valid until the next call of any method. */
  DataOutputSerializer serializeKey(K key, N namespace) {
    try {
      out.clear();
      keys.write(key, namespace, out);
      return out;
    } catch (Throwable e) {
      throw guard.failure("serialize a key", e);
    }
  }

  /** The same, but null if that fails, which matters only once the key has to be serialized. */
  @SuppressWarnings("unchecked")
  @Nullable DataOutputSerializer tryKey(Object key, Object namespace) {
    try {
      out.clear();
      keys.write((K) key, (N) namespace, out);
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
  void write(Partition partition, byte[] keyBytes, V value, int stamp) {
    writeUnlessSame(partition, keyBytes, value, stamp, null);
  }

  /** The same, but it leaves the store alone if the value still has the bytes that were read. */
  void writeUnlessSame(
      Partition partition, byte[] keyBytes, V value, int stamp, byte @Nullable [] readBytes) {
    if (values.isEmpty(value)) {
      delete(partition, keyBytes);
      return;
    }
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
  }

  void delete(Partition partition, byte[] keyBytes) {
    if (partition.stored) {
      partition.stored = store.remove(partition.id, keyBytes);
    }
  }

  /** Removes a record that moves to the heap, and returns its stamp. */
  int take(Partition partition, byte[] keyBytes) {
    if (!partition.stored) {
      return Stamps.NONE;
    }
    long answer = store.take(partition.id, keyBytes);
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

  K copyKey(K key) {
    try {
      return keys.copyKey(key);
    } catch (Throwable e) {
      throw guard.failure("copy a key", e);
    }
  }

  N copyNamespace(N namespace) {
    try {
      return keys.copyNamespace(namespace);
    } catch (Throwable e) {
      throw guard.failure("copy a namespace", e);
    }
  }

  /** The objects of the batch's current record. */
  RingEntry decode(Partition partition, RecordBatch record) {
    K key;
    N namespace;
    try {
      key = keys.readKey(record.key(in));
      namespace = keys.readNamespace(in);
    } catch (Throwable e) {
      throw guard.failure("deserialize a key", e);
    }
    RingEntry entry =
        new RingEntry(partition, StateTable.hash(key, namespace), key, namespace, record.copyKey());
    record.value(in);
    entry.value = readValue(0);
    return entry;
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
