package io.spillway.codec;

import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The keys of large maps' elements. The map's number takes the place of the key, and the map's key
 * that of the namespace, in a normal form that is never null and whose {@code equals} follows its
 * bytes. Where a key's own {@code equals} cannot be trusted to, that form is the bytes.
 */
@Internal
public final class ElementKeyCodec<U> extends KeyCodec<Long, Object> {
  private final TypeSerializer<U> mapKeys;
  private final boolean byBytes;
  private final DataOutputSerializer out = new DataOutputSerializer(32);
  private final DataInputDeserializer in = new DataInputDeserializer();

  @SuppressWarnings("unchecked")
  public ElementKeyCodec(TypeSerializer<U> mapKeys) {
    super(LongSerializer.INSTANCE, (TypeSerializer<Object>) mapKeys);
    this.mapKeys = mapKeys;
    this.byBytes = !KeyForm.isPlain(mapKeys);
  }

  /** False for null, unless the serializer takes it. */
  public boolean canBeKey(@Nullable Object key) {
    try {
      if (key == null) {
        mapKeys.serialize(null, new DataOutputSerializer(8));
      }
      return true;
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }

  public Object toNormal(@Nullable U key) throws IOException {
    if (!byBytes) {
      return ElementCodec.mask(key);
    }
    out.clear();
    mapKeys.serialize(key, out);
    return new Bytes(out.getCopyOfBuffer());
  }

  public @Nullable U fromNormal(Object normal) throws IOException {
    if (!byBytes) {
      return ElementCodec.unmask(normal);
    }
    in.setBuffer(((Bytes) normal).bytes);
    return mapKeys.deserialize(in);
  }

  @Override
  public KeyCodec<Long, Object> duplicate() {
    return new ElementKeyCodec<>(mapKeys.duplicate());
  }

  @Override
  public void write(Long map, Object normal, DataOutputSerializer target) throws IOException {
    target.writeLong(map);
    int start = target.length();
    if (byBytes) {
      target.write(((Bytes) normal).bytes);
    } else {
      mapKeys.serialize(ElementCodec.unmask(normal), target);
    }
    Limit.MAP_KEY.check(target.length() - start);
  }

  /** Reads all that {@code source} has left. */
  @Override
  public Object readNamespace(DataInputDeserializer source) throws IOException {
    if (!byBytes) {
      return ElementCodec.mask(mapKeys.deserialize(source));
    }
    byte[] bytes = new byte[source.available()];
    source.readFully(bytes);
    return new Bytes(bytes);
  }

  /** A normal form never changes. */
  @Override
  public Object copyNamespace(Object normal) {
    return normal;
  }

  private static final class Bytes {
    final byte[] bytes;

    Bytes(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Bytes && Arrays.equals(bytes, ((Bytes) other).bytes);
    }

    /** The usual one collides for most small numbers. */
    @Override
    public int hashCode() {
      CRC32C hash = new CRC32C();
      hash.update(bytes);
      return (int) hash.getValue();
    }
  }
}
