package io.spillway.state;

import io.spillway.codec.ElementCodec;
import io.spillway.codec.HeapMap;
import io.spillway.codec.MapCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueInput;
import io.spillway.codec.ValueKind;
import io.spillway.config.Semantics;
import io.spillway.format.CollectionHead;
import io.spillway.key.KeyForm;
import io.spillway.snapshot.FrozenView;
import io.spillway.snapshot.RecordCursor;
import io.spillway.storage.Storage;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;

/** Rewrites one key group of a restored state from one serializer's bytes to another's. */
final class Migration {

  private final Storage storage;
  private final KnownState<?, ?, ?> state;
  private final TypeSerializer<?> from;
  private final TypeSerializer<?> to;
  private final ValueCodec.ElementChange adaptTtl;
  private final DataInputDeserializer in = new ValueInput();
  private final DataOutputSerializer out = new DataOutputSerializer(256);

  Migration(
      Storage storage, KnownState<?, ?, ?> state, TypeSerializer<?> from, TtlTimeProvider clock) {
    this.storage = storage;
    this.state = state;
    this.from = from;
    this.to = state.metaInfo.getStateSerializer();
    this.adaptTtl = ttlAdapter(from, to, clock.currentTimestamp());
  }

  /** Both views must have the state's records. The second is for the keys of split maps. */
  void run(int group, FrozenView records, FrozenView mapKeys) throws IOException {
    StateDescriptor.Type type = state.metaInfo.getStateType();
    rewrite(
        new RecordCursor(records, state.id, group),
        state.id,
        group,
        ValueCodec.of(type, from, Semantics.ROCKSDB),
        ValueCodec.of(type, to, Semantics.ROCKSDB));
    if (type == StateDescriptor.Type.MAP) {
      // A new key may have the bytes of another old one, so all old ones go first.
      RecordCursor old = new RecordCursor(mapKeys, state.partsId(), group);
      for (RecordBatch record = old.next(); record != null; record = old.next()) {
        out.clear();
        record.writeTo(out);
        storage.records.writeAll(state.partsId(), group, true, out.getSharedBuffer(), out.length());
      }
    }
    if (state.hasParts()) {
      rewrite(
          new RecordCursor(records, state.partsId(), group),
          state.partsId(),
          group,
          ValueCodec.ofParts(type, from, Semantics.ROCKSDB),
          ValueCodec.ofParts(type, to, Semantics.ROCKSDB));
    }
  }

  private void rewrite(
      RecordCursor records,
      int table,
      int group,
      ValueCodec<Object> reader,
      ValueCodec<Object> writer)
      throws IOException {
    boolean isElements = reader.kind == ValueKind.ELEMENT;

    for (RecordBatch record = records.next(); record != null; record = records.next()) {
      if (reader.kind.isCollection() && CollectionHead.read(record.value(in)) != null) {
        continue;
      }
      out.clear();
      int start = RecordBatch.beginField(out);
      if (isElements) {
        out.writeLong(record.key(in).readLong());
        mapKeysOf(to).serialize(mapKeysOf(from).deserialize(in), out);
      } else {
        out.write(record.copyKey());
      }
      RecordBatch.endField(out, start);
      Object value = reader.changeElements(reader.read(record.value(in)), adaptTtl);
      start = RecordBatch.beginField(out);
      if (value != null) {
        writer.write(
            value instanceof HeapMap
                ? withNewKeys(
                    (HeapMap) value,
                    (MapCodec) (ValueCodec<?>) reader,
                    (MapCodec) (ValueCodec<?>) writer)
                : value,
            out);
      }
      RecordBatch.endField(out, start);

      storage.records.writeAll(table, group, value == null, out.getSharedBuffer(), out.length());
    }
  }

  /** A key in normal form has the bytes of the serializer that it came from. */
  @SuppressWarnings("unchecked")
  private static HeapMap withNewKeys(HeapMap map, MapCodec reader, MapCodec writer)
      throws IOException {
    KeyForm<Object> newKeys = (KeyForm<Object>) writer.keys;
    HeapMap migrated = new HeapMap();
    for (Map.Entry<Object, Object> entry : map.entrySet()) {
      migrated.set(
          newKeys.toNormal(reader.keys.fromNormal(entry.getKey(), false)), entry.getValue());
    }
    return migrated;
  }

  @SuppressWarnings("unchecked")
  static TypeSerializer<Object> mapKeysOf(TypeSerializer<?> maps) {
    return ((MapSerializer<Object, ?>) maps).getKeySerializer();
  }

  /** Flink counts switching TTL on or off as a migration. State that gains one starts it now. */
  private static ValueCodec.ElementChange ttlAdapter(
      TypeSerializer<?> from, TypeSerializer<?> to, long nowMs) {
    boolean had = TtlStateFactory.TtlSerializer.isTtlStateSerializer(from);
    if (had == TtlStateFactory.TtlSerializer.isTtlStateSerializer(to)) {
      return element -> element;
    } else if (!had) {
      return element -> new TtlValue<>(ElementCodec.unmask(element), nowMs);
    }
    boolean keepsNulls = from instanceof MapSerializer;
    return element -> {
      // RocksDB's savepoints have nulls in place of expired map values.
      if (element == ElementCodec.NULL) {
        return null;
      }
      Object value = ((TtlValue<?>) element).getUserValue();
      return keepsNulls ? ElementCodec.mask(value) : value;
    };
  }
}
