package io.spillway.codec;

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
 * snapshots and restores pass them through untouched.
 */
@Internal
public class KeyCodec<K, N> {
  public final TypeSerializer<K> keys;
  public final TypeSerializer<N> namespaces;

  /** Flink adds lengths when both parts vary in size. */
  private final boolean ambiguous;

  public KeyCodec(TypeSerializer<K> keys, TypeSerializer<N> namespaces) {
    this.keys = keys;
    this.namespaces = namespaces;
    this.ambiguous = CompositeKeySerializationUtils.isAmbiguousKeyPossible(keys, namespaces);
  }

  /** The codec for the keys of the parts of large lists or maps: see {@link Head}. */
  @SuppressWarnings("unchecked")
  public static KeyCodec<Long, Object> ofParts(TypeSerializer<?> collections) {
    return collections instanceof MapSerializer
        ? new ElementKeyCodec<>(((MapSerializer<?, ?>) collections).getKeySerializer())
        : new KeyCodec<>(
            LongSerializer.INSTANCE,
            (TypeSerializer<Object>) (TypeSerializer<?>) LongSerializer.INSTANCE);
  }

  public K copyKey(K key) {
    return keys.isImmutableType() ? key : keys.copy(key);
  }

  public N copyNamespace(N namespace) {
    return namespaces.isImmutableType() ? namespace : namespaces.copy(namespace);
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
  public KeyCodec<K, N> duplicate() {
    return new KeyCodec<>(keys.duplicate(), namespaces.duplicate());
  }

  public void write(K key, N namespace, DataOutputSerializer out) throws IOException {
    int start = out.length();
    keys.serialize(key, out);
    endPart(Limit.KEY, out.length() - start, out);
    start = out.length();
    namespaces.serialize(namespace, out);
    endPart(Limit.NAMESPACE, out.length() - start, out);
  }

  /** Reads past a key and a namespace that another backend wrote, and holds them to the limits. */
  public void skip(DataInputDeserializer in) throws IOException {
    skipPart(Limit.KEY, keys, in);
    skipPart(Limit.NAMESPACE, namespaces, in);
  }

  /** Reads the key. The namespace follows it. */
  public K readKey(DataInputDeserializer in) throws IOException {
    return CompositeKeySerializationUtils.readKey(keys, in, ambiguous);
  }

  public N readNamespace(DataInputDeserializer in) throws IOException {
    return CompositeKeySerializationUtils.readNamespace(namespaces, in, ambiguous);
  }

  private void skipPart(Limit limit, TypeSerializer<?> serializer, DataInputDeserializer in)
      throws IOException {
    int start = in.getPosition();
    serializer.deserialize(in);
    int length = in.getPosition() - start;
    limit.check(length);
    if (ambiguous) {
      CompositeKeySerializationUtils.readVariableIntBytes(in, length);
    }
  }
}
