package io.spillway.codec;

import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import java.io.IOException;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A map as a {@link RecordBatch}, with its values as {@link ElementCodec} writes them. */
@Internal
public final class MapCodec extends CollectionCodec<HeapMap> {
  public final KeyForm<?> keys;

  private final MapSerializer<?, ?> maps;
  private final Semantics semantics;
  private final ElementCodec<?> elements;
  private final DataInputDeserializer elementIn = new DataInputDeserializer();

  public MapCodec(MapSerializer<?, ?> maps, Semantics semantics) {
    super(ValueKind.MAP, maps, maps.getValueSerializer());
    this.maps = maps;
    this.semantics = semantics;
    keys = new KeyForm<>(maps.getKeySerializer(), semantics);
    elements = new ElementCodec<>(maps);
  }

  @Override
  public ValueCodec<Object> duplicate() {
    return new MapCodec(
        new MapSerializer<>(keys.serializer.duplicate(), maps.getValueSerializer().duplicate()),
        semantics);
  }

  @Override
  public boolean changesWhenExposed() {
    return elements.changesWhenExposed();
  }

  @Override
  public HeapMap copyWhole(HeapMap map) {
    return map.transform(keys::copy, elements::copy);
  }

  @Override
  public void forEachElement(Object value, BiConsumer<Object, Object> visitor) {
    if (value instanceof HeapMap) {
      ((HeapMap) value).forEach(visitor);
    }
  }

  @Override
  public Object replaceElement(Object value, Object place, UnaryOperator<Object> replacement) {
    Object element = value instanceof HeapMap ? ((HeapMap) value).find(place) : null;
    if (element != null) {
      ((HeapMap) value).set(place, replacement.apply(element));
    }
    return value;
  }

  @Override
  void writeWhole(HeapMap map, DataOutputSerializer out) throws IOException {
    for (Map.Entry<Object, Object> entry : map.entrySet()) {
      int start = RecordBatch.beginField(out);
      keys.write(entry.getKey(), out);
      Limit.MAP_KEY.check(out.length() - start);
      RecordBatch.endField(out, start);
      writeElement(entry.getValue(), out);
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

  @Override
  Object pack(byte[] stored, Packed.Failures failures) {
    return new PackedMap(this, stored, failures);
  }

  @Override
  HeapMap unpackWhole(Packed packed) throws IOException {
    return ((PackedMap) packed).unpack(this);
  }

  @Override
  HeapMap readWhole(DataInputDeserializer in) throws IOException {
    return readEntries(rest(in), in);
  }

  HeapMap readEntries(byte[] bytes, DataInputDeserializer in) throws IOException {
    HeapMap map = new HeapMap();
    for (RecordBatch entries = new RecordBatch(bytes); entries.next(); ) {
      Object key = keys.read(entries.key(in));
      map.set(key, elements.read(entries.value(in)));
    }
    return map;
  }

  @Override
  int size(HeapMap map) {
    return map.size();
  }

  @Override
  HeapMap sample(HeapMap map) {
    Map.Entry<Object, Object> first = map.entrySet().iterator().next();
    HeapMap sample = new HeapMap();
    sample.set(first.getKey(), first.getValue());
    return sample;
  }

  @Override
  HeapMap changeWhole(HeapMap map, ElementChange change) {
    for (Object element : map.values()) {
      if (change.apply(element) != element) {
        return map.transform(key -> key, change);
      }
    }
    return map;
  }
}
