package io.spillway.codec;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * A map as a {@link RecordBatch}. Each record has a map key, and a value as in Flink's canonical
 * format: a byte that says whether it is null, then its bytes.
 */
final class MapCodec<K, V> extends ValueCodec<Map<K, V>> {
  private final TypeSerializer<K> keys;
  private final TypeSerializer<V> values;
  private final @Nullable KeyForm<K> keyForm;

  MapCodec(MapSerializer<K, V> serializer) {
    super(serializer);
    keys = serializer.getKeySerializer();
    values = serializer.getValueSerializer();
    keyForm = KeyForm.of(keys);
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
    Map<K, V> map = newInstance();
    for (RecordBatch entries = new RecordBatch(bytes); entries.next(); ) {
      K key = keys.deserialize(entries.key(in));
      map.put(key, entries.value(in).readBoolean() ? null : values.deserialize(in));
    }
    return map;
  }

  @Override
  public long estimateBytes(Map<K, V> map, DataOutputSerializer scratch) throws IOException {
    Iterator<Map.Entry<K, V>> entries = map.entrySet().iterator();
    if (entries.hasNext()) {
      Map.Entry<K, V> first = entries.next();
      write(Collections.singletonMap(first.getKey(), first.getValue()), scratch);
    }
    return (long) scratch.length() * map.size();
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
  public Map<K, V> newInstance() {
    return keyForm == null ? new HashMap<>() : new NormalKeyMap<>(keyForm);
  }

  @Override
  public Map<K, V> copy(Map<K, V> map) {
    Map<K, V> copy = newInstance();
    map.forEach(
        (key, value) -> copy.put(keys.copy(key), value == null ? null : values.copy(value)));
    return copy;
  }

  @Override
  public @Nullable Map<K, V> retainElements(Map<K, V> map, Predicate<Object> keep) {

    if (map.entrySet().stream().allMatch(entry -> keep.test(entry.getValue()))) {
      return map;
    }
    Map<K, V> kept = newInstance();
    map.forEach(
        (key, value) -> {
          if (keep.test(value)) {
            kept.put(key, value);
          }
        });
    return kept.isEmpty() ? null : kept;
  }

  @Override
  @SuppressWarnings("unchecked")
  public Map<K, V> replaceElements(Map<K, V> map, UnaryOperator<Object> replacement) {
    Map<K, V> replaced = newInstance();
    map.forEach(
        (key, value) -> replaced.put(key, value == null ? null : (V) replacement.apply(value)));
    return replaced;
  }
}
