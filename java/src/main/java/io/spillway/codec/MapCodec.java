package io.spillway.codec;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * A map as a {@link RecordBatch}. Each record has a map key, and a value as in Flink's canonical
 * format: a byte that says whether it is null, then its bytes.
 */
final class MapCodec<K, V> extends ValueCodec<Map<K, V>> {
  private final TypeSerializer<K> keys;
  private final TypeSerializer<V> values;

  MapCodec(MapSerializer<K, V> serializer) {
    super(serializer);
    keys = serializer.getKeySerializer();
    values = serializer.getValueSerializer();
  }

  @Override
  public ValueCodec<Map<K, V>> duplicate() {
    return new MapCodec<>(new MapSerializer<>(keys.duplicate(), values.duplicate()));
  }

  @Override
  public void write(Map<K, V> map, DataOutputSerializer out) throws IOException {
    for (Map.Entry<K, V> entry : map.entrySet()) {
      int keyStart = RecordBatch.begin(out);
      keys.serialize(entry.getKey(), out);
      int valueStart = out.length();
      out.writeBoolean(entry.getValue() == null);
      if (entry.getValue() != null) {
        values.serialize(entry.getValue(), out);
      }
      RecordBatch.finish(out, keyStart, valueStart);
    }
  }

  @Override
  public Map<K, V> read(DataInputDeserializer in) throws IOException {
    byte[] bytes = new byte[in.available()];
    in.readFully(bytes);
    Map<K, V> map = new HashMap<>();
    for (RecordBatch entries = new RecordBatch(bytes); entries.next(); ) {
      K key = keys.deserialize(entries.key(in));
      map.put(key, entries.value(in).readBoolean() ? null : values.deserialize(in));
    }
    return map;
  }

  @Override
  public boolean isEmpty(Map<K, V> map) {
    return map.isEmpty();
  }

  @Override
  public boolean isCollection() {
    return true;
  }

  @Override
  @SuppressWarnings("unchecked")
  public Map<K, V> replaceElements(Map<K, V> map, UnaryOperator<Object> replacement) {
    map.replaceAll((key, value) -> (V) replacement.apply(value));
    return map;
  }
}
