package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.tier.Guard;
import io.spillway.tier.LimitCheck;
import io.spillway.tier.StateTable;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.jspecify.annotations.Nullable;

/** What all kinds of state share: the entry of the current key and namespace. */
abstract class TableState<K, N, V> implements InternalKvState<K, N, V> {
  final KeyScope<K> scope;
  final Guard guard;
  private final KeyCodec<K, N> keys;
  private final TypeSerializer<V> serializer;
  private final LimitCheck<K> keyLimit;
  private final LimitCheck<N> namespaceLimit;
  private @Nullable N namespace;

  @SuppressWarnings("unchecked")
  TableState(StateTable<K, N, ?> table, KeyScope<K> scope) {
    this.keys = table.keys;
    this.serializer = (TypeSerializer<V>) table.values.serializer;
    this.scope = scope;
    this.guard = table.guard;
    keyLimit = guard.limit(Limit.KEY, keys.keys);
    namespaceLimit = guard.limit(Limit.NAMESPACE, keys.namespaces);
  }

  @Override
  public final TypeSerializer<K> getKeySerializer() {
    return keys.keys;
  }

  @Override
  public final TypeSerializer<N> getNamespaceSerializer() {
    return keys.namespaces;
  }

  @Override
  public final TypeSerializer<V> getValueSerializer() {
    return serializer;
  }

  @Override
  public final void setCurrentNamespace(N newNamespace) {
    // Most operators set the same one for every record, and a store costs a collector barrier.
    if (namespace != checkNotNull(newNamespace, "A namespace cannot be null.")) {
      namespaceLimit.check(newNamespace);
      namespace = newNamespace;
    }
  }

  /** Queryable state calls this from its own threads. */
  @Override
  public final byte @Nullable [] getSerializedValue(
      byte[] keyAndNamespace,
      TypeSerializer<K> ownKeys,
      TypeSerializer<N> ownNamespaces,
      TypeSerializer<V> ownValues)
      throws IOException {
    Tuple2<K, N> entry =
        KvStateSerializer.deserializeKeyAndNamespace(keyAndNamespace, ownKeys, ownNamespaces);
    return query(
        scope.groupOf(entry.f0),
        entry.f0,
        entry.f1,
        new KeyCodec<>(ownKeys, ownNamespaces),
        ownValues);
  }

  /** The tiers sweep by themselves. Flink's visitor would copy and dirty all that it passes. */
  @Override
  public final @Nullable StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int entries) {
    return null;
  }

  /** An entry in the form that queryable state sends, read with another thread's serializers. */
  abstract byte @Nullable [] query(
      int group, K key, N queried, KeyCodec<K, N> ownKeys, TypeSerializer<V> ownValues)
      throws IOException;

  /** Reads are held to the limit too, since only those of spilled state would meet it otherwise. */
  final K key() {
    K key = scope.key();
    keyLimit.check(key);
    return key;
  }

  final N namespace() {
    return checkNotNull(namespace, "Keyed state was used where no namespace is set.");
  }
}
