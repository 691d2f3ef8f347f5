package io.spillway.codec;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;



/**
 * The keys of large maps' elements. The map's number takes the place of the key, and the map's key
 * that of the namespace, in a form that is never null and whose {@code equals} follows its bytes.
 */
@Internal
public final class ElementKeyCodec<U> extends KeyCodec<Long, Object> {
  private final TypeSerializer<U> mapKeys;
  private final @Nullable KeyForm<U> form;

  @SuppressWarnings("unchecked")
  public ElementKeyCodec(TypeSerializer<U> mapKeys) {
    super(LongSerializer.INSTANCE, (TypeSerializer<Object>) mapKeys);
    this.mapKeys = mapKeys;
    this.form = KeyForm.of(mapKeys);
  }

  public Object toNormal(@Nullable U key) {
    return key == null || form == null ? ElementCodec.mask(key) : form.toNormal(key);
  }

  public @Nullable U fromNormal(Object normal) {
    return normal == ElementCodec.NULL || form == null
        ? ElementCodec.unmask(normal)
        : form.fromNormal(normal);
  }

  @Override
  public KeyCodec<Long, Object> duplicate() {
    return new ElementKeyCodec<>(mapKeys.duplicate());
  }

  @Override
  public void write(Long map, Object normal, DataOutputSerializer out) throws IOException {
    out.writeLong(map);
    mapKeys.serialize(fromNormal(normal), out);
  }

  @Override
  public Object readNamespace(DataInputDeserializer in) throws IOException {
    return toNormal(mapKeys.deserialize(in));
  }

  @Override
  public Object copyNamespace(Object normal) {
    return mapKeys.isImmutableType() || normal == ElementCodec.NULL
        ? normal
        : toNormal(mapKeys.copy(fromNormal(normal)));
  }
}
