package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkArgument;
import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.bridge.Activity;
import io.spillway.codec.KeyCodec;
import io.spillway.key.KeyForm;
import io.spillway.key.KeyScope;
import io.spillway.limits.Failures;
import io.spillway.limits.Limit;
import io.spillway.limits.LimitCheck;
import io.spillway.table.StateTable;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.jspecify.annotations.Nullable;

/** What all kinds of state share: the entry of the current key and namespace. */
abstract class TableState<K, N, V> implements InternalKvState<K, N, V> {
  final KeyScope<K> scope;
  final Failures failures;
  private final TypeSerializer<K> keys;
  private final KeyForm<N> namespaces;
  private final TypeSerializer<V> serializer;
  private final Activity activity;
  private final int number;
  private final LimitCheck<K> keyLimit;
  private final LimitCheck<N> namespaceLimit;
  private @Nullable N namespace;

  /** Its normal form, if that has been needed and cannot change. */
  private @Nullable Object normalNamespace;

  @SuppressWarnings("unchecked")
  TableState(StateTable<?> table, StateContext context) {
    this.keys = (TypeSerializer<K>) table.codec.keys.keys.serializer;
    this.namespaces = (KeyForm<N>) table.codec.keys.namespaces;
    this.serializer = (TypeSerializer<V>) table.codec.values.serializer;
    this.scope = (KeyScope<K>) context.scope;
    this.failures = table.codec.failures;
    activity = failures.activity;
    number = table.counters.state;
    keyLimit = failures.limit(Limit.KEY, keys);
    namespaceLimit = failures.limit(Limit.NAMESPACE, namespaces.serializer);
  }

  @Override
  public final TypeSerializer<K> getKeySerializer() {
    return keys;
  }

  @Override
  public final TypeSerializer<N> getNamespaceSerializer() {
    return namespaces.serializer;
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
      normalNamespace = null;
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
    int group = scope.groups.positionByHash(entry.f0);
    checkArgument(scope.groups.isInRange(group), "The key belongs to another subtask.");
    return query(
        group,
        new KeyForm<>(ownKeys, scope.semantics).toNormal(entry.f0),
        new KeyForm<>(ownNamespaces, scope.semantics).toNormal(entry.f1),
        new KeyCodec(ownKeys, ownNamespaces, scope.semantics),
        ownValues);
  }

  /** The tiers sweep by themselves. Flink's visitor would copy and dirty all that it passes. */
  @Override
  public final @Nullable StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int entries) {
    return null;
  }

  /** An entry in the form that queryable state sends, read with another thread's serializers. */
  abstract byte @Nullable [] query(
      int group, Object key, Object queried, KeyCodec ownKeys, TypeSerializer<V> ownValues)
      throws IOException;

  /** From here to {@link #leave}, the task's time is this state's. */
  final void enter() {
    activity.enter(number);
  }

  final void leave() {
    activity.leave(number);
  }

  final <T> @Nullable T leave(@Nullable T result) {
    leave();
    return result;
  }

  /**
   * The current key in normal form. Reads are held to the limit too, since only those of spilled
   * state would meet it otherwise.
   */
  final Object key() {
    keyLimit.check(scope.key());
    try {
      return scope.normalKey();
    } catch (Throwable e) {
      throw failures.failure("serialize a key", e);
    }
  }

  /** The current namespace in normal form. */
  final Object namespace() {
    N current = checkNotNull(namespace, "Keyed state was used where no namespace is set.");
    if (namespaces.isPlain) {
      return current;
    } else if (normalNamespace == null || !namespaces.serializer.isImmutableType()) {
      normalNamespace = normalNamespace(current);
    }
    return normalNamespace;
  }

  final Object normalNamespace(N any) {
    try {
      return namespaces.toNormal(any);
    } catch (Throwable e) {
      throw failures.failure("serialize a key", e);
    }
  }
}
