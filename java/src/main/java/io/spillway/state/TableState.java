package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.tier.StateTable;
import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.jspecify.annotations.Nullable;

/** What all kinds of state share: the entry of the current key and namespace. */
abstract class TableState<K, N, V> implements InternalKvState<K, N, V> {
  final StateTable<K, N, V> table;
  final KeyScope<K> scope;

  private final StateDescriptor.Type type;
  private @Nullable N namespace;

  TableState(StateDescriptor.Type type, StateTable<K, N, V> table, KeyScope<K> scope) {
    this.type = type;
    this.table = table;
    this.scope = scope;
  }

  @Override
  public final TypeSerializer<K> getKeySerializer() {
    return table.keys.keys;
  }

  @Override
  public final TypeSerializer<N> getNamespaceSerializer() {
    return table.keys.namespaces;
  }

  @Override
  public final TypeSerializer<V> getValueSerializer() {
    return table.values.serializer;
  }

  @Override
  public final void setCurrentNamespace(N newNamespace) {
    // Most operators set the same one for every record, and a store costs a collector barrier.
    if (namespace != checkNotNull(newNamespace, "A namespace cannot be null.")) {
      namespace = newNamespace;
    }
  }

  @Override
  public final void clear() {
    table.remove(scope.group(), scope.key(), namespace());
  }

  /** Queryable state calls this from its own threads. */
  @Override
  public final byte @Nullable [] getSerializedValue(
      byte[] keyAndNamespace,
      TypeSerializer<K> keys,
      TypeSerializer<N> namespaces,
      TypeSerializer<V> values)
      throws IOException {
    Tuple2<K, N> entry =
        KvStateSerializer.deserializeKeyAndNamespace(keyAndNamespace, keys, namespaces);
    ValueCodec<V> codec = ValueCodec.of(type, values);
    V value =
        table.peek(
            scope.groupOf(entry.f0), entry.f0, entry.f1, new KeyCodec<>(keys, namespaces), codec);
    return value == null || codec.isEmpty(value) ? null : serializeForQuery(value, codec);
  }

  /** The tiers sweep by themselves. Flink's visitor would copy and dirty all that it passes. */
  @Override
  public final @Nullable StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int entries) {
    return null;
  }

  byte[] serializeForQuery(V value, ValueCodec<V> codec) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(64);
    codec.write(value, out);
    return out.getCopyOfBuffer();
  }

  final N namespace() {
    return checkNotNull(namespace, "Keyed state was used where no namespace is set.");
  }

  /** See {@link StateTable#get}. */
  final @Nullable V read(boolean mayChange) {
    return table.get(scope.group(), scope.key(), namespace(), mayChange);
  }

  /** Null deletes the entry. */
  final void write(@Nullable V value) {
    if (value == null) {
      clear();
    } else {
      table.put(scope.group(), scope.key(), namespace(), value);
    }
  }
}
