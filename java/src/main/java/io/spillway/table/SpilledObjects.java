package io.spillway.table;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueInput;
import io.spillway.hot.Stamps;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** The spilled values of a state whose entries are one record each. */
@Internal
public final class SpilledObjects<V> implements SpilledValues<V> {
  private static final int MAX_KEPT_BYTES = 1 << 10;
  private static final int MAX_SHORT_BYTES = 32 << 10;
  private static final byte[] NO_BYTES = {};

  private final NativeStore store;
  private final GuardedCodec<V> codec;
  private final StoredKeys keys;
  private final AccessCounters counters;
  private final UnchangedWriteFilter unchanged = new UnchangedWriteFilter();
  private final DataInputDeserializer in = new ValueInput();

  public SpilledObjects(TableContext<V> context) {
    store = context.tiers.store;
    codec = context.codec;
    keys = context.keys;
    counters = context.counters;
  }

  @Override
  public Entry read(Entry wanted, boolean mayChange, boolean anySize) {
    Entry entry = wanted;
    NativeStore.Found found = store.get(entry.partition.id, entry.keyBytes, in);
    Entry equal =
        found != NativeStore.Found.NOTHING
            ? null
            : keys.findEqual(entry.partition, entry.hash, entry.key, entry.namespace);
    if (equal != null) {
      entry = equal;
      found = store.get(entry.partition.id, entry.keyBytes, in);
    }
    entry.maybeStored = found != NativeStore.Found.NOTHING;
    entry.indexed = entry.maybeStored;
    entry.provedHot = found == NativeStore.Found.HOT_VALUE;
    if (entry.maybeStored) {
      if (mayChange && unchanged.wantsCopy() && in.available() <= MAX_KEPT_BYTES) {
        entry.readBytes = keepBytes();
      }
      entry.value = readValue();
    }
    return entry;
  }

  @Override
  public @Nullable V peek(Entry wanted, GuardedCodec<V> ownCodec) {
    DataInputDeserializer bytes = new ValueInput();
    return store.get(wanted.partition.id, wanted.keyBytes, bytes) == NativeStore.Found.NOTHING
        ? null
        : ownCodec.read(bytes);
  }

  /** It leaves the store alone if the value still has the bytes that were read. */
  @Override
  public void write(Entry entry, V value, int stamp) {
    int keyLength = entry.keyBytes.length;
    byte[] readBytes = entry.readBytes;
    entry.readBytes = null;
    DataOutputSerializer record = codec.serialize(entry.keyBytes, value);
    counters.writtenBytes += record.length() - keyLength;
    if (GuardedCodec.isUnchanged(record, keyLength, readBytes)) {
      unchanged.noteUnchanged();
      return;
    }
    // Set first, because a write that fails may have been applied.
    entry.partition.setStored(true);
    store.put(entry.partition.id, record, keyLength, stamp);
    codec.trimBuffer();
    if (!entry.indexed) {
      keys.add(entry);
    }
  }

  @Override
  public void delete(Entry entry) {
    if (entry.partition.isStored()) {
      entry.partition.setStored(store.remove(entry.partition.id, entry.keyBytes));
      keys.remove(entry);
    }
  }

  @Override
  public int take(Entry entry) {
    if (!entry.partition.isStored()) {
      return Stamps.NONE;
    }
    long answer = store.take(entry.partition.id, entry.keyBytes);
    keys.remove(entry);
    entry.partition.setStored(answer >>> 32 != 0);
    return (int) answer;
  }

  @Override
  public RecordBatch loadable(Partition partition) {
    byte[] records = store.peek(partition.id);
    partition.setStored(records.length > 0);
    return new RecordBatch(records);
  }

  @Override
  public Entry decode(Partition partition, RecordBatch record) {
    Entry entry = keys.decode(partition, record.copyKey());
    record.value(in);
    entry.value = readValue();
    return entry;
  }

  private byte[] keepBytes() {
    byte[] bytes = new byte[in.available()];
    try {
      in.readFully(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    in.setBuffer(bytes);
    return bytes;
  }

  private V readValue() {
    int length = in.available();
    counters.readBytes += length;
    V value = codec.read(in);
    if (length > MAX_SHORT_BYTES) {
      in.setBuffer(NO_BYTES);
    }
    return value;
  }
}
