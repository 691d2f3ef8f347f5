package io.spillway.codec;

import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import io.spillway.limits.Limit;
import java.io.IOException;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A map as a {@link RecordBatch}, with its values as {@link ElementCodec} writes them. */
@Internal
public final class MapCodec extends ValueCodec<HeapMap> {
  public final KeyForm<?> keys;
  public final ElementCodec<?> elements;
  private final MapSerializer<?, ?> maps;
  private final Semantics semantics;

  public MapCodec(MapSerializer<?, ?> maps, Semantics semantics) {
    super(ValueKind.MAP, maps, maps.getValueSerializer());
    this.maps = maps;
    this.semantics = semantics;
    keys = new KeyForm<>(maps.getKeySerializer(), semantics);
    elements = new ElementCodec<>(maps);
  }

  @Override
  public ValueCodec<HeapMap> duplicate() {
    return new MapCodec(
        new MapSerializer<>(keys.serializer.duplicate(), maps.getValueSerializer().duplicate()),
        semantics);
  }

  @Override
  public void write(HeapMap map, DataOutputSerializer out) throws IOException {
    out.writeByte(INLINE);
    for (Map.Entry<Object, Object> entry : map.entrySet()) {
      writeEntry(entry.getKey(), entry.getValue(), out);
    }
  }

  /** Returns where the element starts. */
  public int writeEntry(Object key, Object element, DataOutputSerializer out) throws IOException {
    int start = RecordBatch.beginField(out);
    keys.write(key, out);
    Limit.MAP_KEY.check(out.length() - start);
    RecordBatch.endField(out, start);
    start = RecordBatch.beginField(out);
    elements.write(element, out);
    int length = out.length() - start;
    RecordBatch.endField(out, start);
    return out.length() - length;
  }

  @Override
  public HeapMap read(DataInputDeserializer in) throws IOException {
    in.skipBytesToRead(1);
    byte[] entries = new byte[in.available()];
    in.readFully(entries);
    return readEntries(entries, in);
  }

  public HeapMap readEntries(byte[] bytes, DataInputDeserializer in) throws IOException {
    HeapMap map = new HeapMap();
    for (RecordBatch entries = new RecordBatch(bytes); entries.next(); ) {
      Object key = keys.read(entries.key(in));
      map.set(key, elements.read(entries.value(in)));
    }
    return map;
  }

  @Override
  public boolean isEmpty(HeapMap map) {
    return map.isEmpty();
  }

  @Override
  public boolean isMutable() {
    return true;
  }

  @Override
  public boolean changesWhenExposed() {
    return elements.changesWhenExposed();
  }

  @Override
  public long estimateBytes(HeapMap map, DataOutputSerializer scratch) throws IOException {
    if (!map.isEmpty()) {
      Map.Entry<Object, Object> first = map.entrySet().iterator().next();
      writeEntry(first.getKey(), first.getValue(), scratch);
    }
    return (long) scratch.length() * map.size();
  }

  @Override
  public HeapMap copy(HeapMap map) {
    return map.transform(keys::copy, elements::copy);
  }

  @Override
  public @Nullable HeapMap changeElements(HeapMap map, ElementChange change) {
    HeapMap left = map;
    for (Object element : map.values()) {
      if (change.apply(element) != element) {
        left = map.transform(key -> key, change);
        break;
      }
    }
    return left.isEmpty() ? null : left;
  }

  @Override
  public void forEachElement(HeapMap map, BiConsumer<Object, Object> visitor) {
    map.forEach(visitor);
  }

  @Override
  public HeapMap replaceElement(HeapMap map, Object place, UnaryOperator<Object> replacement) {
    Object element = map.find(place);
    if (element != null) {
      map.set(place, replacement.apply(element));
    }
    return map;
  }
}
