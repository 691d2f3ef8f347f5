package io.spillway.codec;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A map as a {@link RecordBatch}, with its values as {@link ElementCodec} writes them. */
@Internal
public final class MapCodec<K, V> extends CollectionCodec<Map<K, V>> {
  private final TypeSerializer<K> keys;
  private final TypeSerializer<V> values;
  private final ElementCodec<V> elements;
  private final @Nullable KeyForm<K> keyForm;

  public MapCodec(MapSerializer<K, V> maps) {
    super(ValueKind.MAP, maps);
    keys = maps.getKeySerializer();
    values = maps.getValueSerializer();
    elements = new ElementCodec<>(maps);
    keyForm = KeyForm.of(keys);
  }

  public Map<K, V> newMap() {
    return keyForm == null ? new HashMap<>() : new NormalKeyMap<>(keyForm);
  }

  @Override
  public ValueCodec<Object> duplicate() {
    return new MapCodec<>(new MapSerializer<>(keys.duplicate(), values.duplicate()));
  }

  @Override
  public boolean changesWhenExposed() {
    return elements.changesWhenExposed();
  }

  @Override
  public Map<K, V> copyWhole(Map<K, V> map) {
    Map<K, V> copy = newMap();
    map.forEach(
        (key, value) -> copy.put(keys.copy(key), value == null ? null : values.copy(value)));
    return copy;
  }

  @Override
  void writeWhole(Map<K, V> map, DataOutputSerializer out) throws IOException {
    for (Map.Entry<K, V> entry : map.entrySet()) {
      int start = RecordBatch.beginField(out);
      keys.serialize(entry.getKey(), out);
      Limit.MAP_KEY.check(out.length() - start);
      RecordBatch.endField(out, start);
      start = RecordBatch.beginField(out);
      elements.write(ElementCodec.mask(entry.getValue()), out);
      RecordBatch.endField(out, start);
    }
  }

  @Override
  Map<K, V> readWhole(DataInputDeserializer in) throws IOException {
    byte[] bytes = new byte[in.available()];
    in.readFully(bytes);
    Map<K, V> map = newMap();
    for (RecordBatch entries = new RecordBatch(bytes); entries.next(); ) {
      K key = keys.deserialize(entries.key(in));
      map.put(key, ElementCodec.unmask(elements.read(entries.value(in))));
    }
    return map;
  }

  @Override
  int size(Map<K, V> map) {
    return map.size();
  }

  @Override
  Map<K, V> sample(Map<K, V> map) {
    Map.Entry<K, V> first = map.entrySet().iterator().next();
    return Collections.singletonMap(first.getKey(), first.getValue());
  }

  @Override
  Map<K, V> changeWhole(Map<K, V> map, ElementChange change) {
    Map<K, V> changed = null;
    for (Map.Entry<K, V> entry : map.entrySet()) {
      Object old = ElementCodec.mask(entry.getValue());
      Object element = change.apply(old);
      if (element == old) {
        continue;
      }
      if (changed == null) {
        changed = newMap();
        changed.putAll(map);
      }
      if (element == null) {
        changed.remove(entry.getKey());
      } else {
        changed.put(entry.getKey(), ElementCodec.unmask(element));
      }
    }
    return changed == null ? map : changed;
  }
}
