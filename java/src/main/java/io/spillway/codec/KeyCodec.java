package io.spillway.codec;

import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;

/**
 * The bytes of a key and a namespace: those of Flink's canonical format, without the key group. So
 * snapshots and restores pass them through untouched. Objects are in their {@linkplain KeyForm
 * normal form}.
 */
@Internal
public final class KeyCodec {
  public final KeyForm<?> keys;
  public final KeyForm<?> namespaces;

  private final Limit namespaceLimit;

  /** Flink adds lengths when both parts vary in size. */
  private final boolean ambiguous;

  public KeyCodec(TypeSerializer<?> keys, TypeSerializer<?> namespaces, Semantics semantics) {
    this(new KeyForm<>(keys, semantics), new KeyForm<>(namespaces, semantics), Limit.NAMESPACE);
  }

  private KeyCodec(KeyForm<?> keys, KeyForm<?> namespaces, Limit namespaceLimit) {
    this.keys = keys;
    this.namespaces = namespaces;
    this.namespaceLimit = namespaceLimit;
    this.ambiguous =
        CompositeKeySerializationUtils.isAmbiguousKeyPossible(
            keys.serializer, namespaces.serializer);
  }

  /**
   * The codec for the parts of large lists or maps. The {@link Head}'s number takes the place of
   * the key, and a chunk's number or a map's key that of the namespace.
   */
  public static KeyCodec ofParts(TypeSerializer<?> collections, Semantics semantics) {
    TypeSerializer<?> parts =
        collections instanceof MapSerializer
            ? ((MapSerializer<?, ?>) collections).getKeySerializer()
            : LongSerializer.INSTANCE;
    return new KeyCodec(
        new KeyForm<>(LongSerializer.INSTANCE, semantics),
        new KeyForm<>(parts, semantics),
        Limit.MAP_KEY);
  }

  /**
   * Ends a key or a namespace of {@code length} bytes that the caller has copied to {@code out}.
   */
  public void endPart(Limit limit, int length, DataOutputSerializer out) throws IOException {
    limit.check(length);
    if (ambiguous) {
      CompositeKeySerializationUtils.writeVariableIntBytes(length, out);
    }
  }

  /** A codec for another thread. */
  public KeyCodec duplicate() {
    return new KeyCodec(keys.duplicate(), namespaces.duplicate(), namespaceLimit);
  }

  public void write(Object key, Object namespace, DataOutputSerializer out) throws IOException {
    int start = out.length();
    keys.write(key, out);
    endPart(Limit.KEY, out.length() - start, out);
    start = out.length();
    namespaces.write(namespace, out);
    endPart(namespaceLimit, out.length() - start, out);
  }

  /** Reads past a key and a namespace that another backend wrote, and holds them to the limits. */
  public void skip(DataInputDeserializer in) throws IOException {
    skipPart(Limit.KEY, keys.serializer, in);
    skipPart(namespaceLimit, namespaces.serializer, in);
  }

  /** Reads the key. The namespace follows it. */
  public Object readKey(DataInputDeserializer in) throws IOException {
    return readPart(keys, in);
  }

  public Object readNamespace(DataInputDeserializer in) throws IOException {
    return readPart(namespaces, in);
  }

  private Object readPart(KeyForm<?> form, DataInputDeserializer in) throws IOException {
    int before = in.available();
    Object part = form.read(in);
    skipLength(before - in.available(), in);
    return part;
  }

  private void skipPart(Limit limit, TypeSerializer<?> serializer, DataInputDeserializer in)
      throws IOException {
    int before = in.available();
    serializer.deserialize(in);
    limit.check(before - in.available());
    skipLength(before - in.available(), in);
  }

  private void skipLength(int length, DataInputDeserializer in) throws IOException {
    if (ambiguous) {
      CompositeKeySerializationUtils.readVariableIntBytes(in, length);
    }
  }
}
