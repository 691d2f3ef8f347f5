package io.spillway.codec;

import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import io.spillway.limits.Limit;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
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

  /** Flink adds lengths when both parts vary in size. */
  private final boolean ambiguous;

  public KeyCodec(TypeSerializer<?> keys, TypeSerializer<?> namespaces, Semantics semantics) {
    this(new KeyForm<>(keys, semantics), new KeyForm<>(namespaces, semantics));
  }

  private KeyCodec(KeyForm<?> keys, KeyForm<?> namespaces) {
    this.keys = keys;
    this.namespaces = namespaces;

    this.ambiguous =
        CompositeKeySerializationUtils.isAmbiguousKeyPossible(
            keys.serializer, namespaces.serializer);
  }

  /** A codec for another thread. */
  public KeyCodec duplicate() {
    return new KeyCodec(keys.duplicate(), namespaces.duplicate());
  }

  public void write(Object key, Object namespace, DataOutputSerializer out) throws IOException {
    int start = out.length();
    keys.write(key, out);
    endPart(Limit.KEY, out.length() - start, out);
    start = out.length();
    namespaces.write(namespace, out);
    endPart(Limit.NAMESPACE, out.length() - start, out);
  }

  /** Reads past a key and a namespace that another backend wrote, and holds them to the limits. */
  public void skip(DataInputDeserializer in) throws IOException {
    skipPart(Limit.KEY, keys.serializer, in);
    skipPart(Limit.NAMESPACE, namespaces.serializer, in);
  }

  /** Reads the key. The namespace follows it. */
  public Object readKey(DataInputDeserializer in) throws IOException {
    return readPart(keys, in);
  }

  public Object readNamespace(DataInputDeserializer in) throws IOException {
    return readPart(namespaces, in);
  }

  private void endPart(Limit limit, int length, DataOutputSerializer out) throws IOException {
    limit.check(length);
    if (ambiguous) {
      CompositeKeySerializationUtils.writeVariableIntBytes(length, out);
    }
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
