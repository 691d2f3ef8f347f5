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
  private static final int KEY_BUFFER_BYTES = 64;

  final TypeSerializer<K> keys;
  private final TypeSerializer<V> values;
  private final ElementCodec<V> elements;
  private final @Nullable KeyForm<K> keyForm;
  private final boolean trustsKeyBytes;
  private final DataInputDeserializer elementIn = new DataInputDeserializer();
  private final DataOutputSerializer keyOut = new DataOutputSerializer(KEY_BUFFER_BYTES);

  public MapCodec(MapSerializer<K, V> maps) {
    super(ValueKind.MAP, maps);
    keys = maps.getKeySerializer();
    values = maps.getValueSerializer();
    elements = new ElementCodec<>(maps);
    keyForm = KeyForm.of(keys);
    trustsKeyBytes = keyForm != null || KeyForm.hasUniqueBytes(keys);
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
      writeElement(ElementCodec.mask(entry.getValue()), out);
    }
  }

  void writeElement(Object element, DataOutputSerializer out) throws IOException {
    int start = RecordBatch.beginField(out);
    elements.write(element, out);
    RecordBatch.endField(out, start);
  }

  Object readElement(RecordBatch entry) throws IOException {
    return elements.read(entry.value(elementIn));
  }

  byte[] keyBytes(K key) throws IOException {
    keyOut.clear();
    keys.serialize(key, keyOut);
    return keyOut.getCopyOfBuffer();
  }

  @Override
  Object pack(byte[] stored, Packed.Failures failures) throws IOException {
    return trustsKeyBytes
        ? new PackedMap<>(this, stored, failures)
        : readEntries(stored, elementIn);
  }

  @Override
  @SuppressWarnings("unchecked")
  Map<K, V> unpackWhole(Packed packed) throws IOException {
    return ((PackedMap<K, V>) packed).unpack(this);
  }

  @Override
  Map<K, V> readWhole(DataInputDeserializer in) throws IOException {
    return readEntries(rest(in), in);
  }

  Map<K, V> readEntries(byte[] bytes, DataInputDeserializer in) throws IOException {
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
