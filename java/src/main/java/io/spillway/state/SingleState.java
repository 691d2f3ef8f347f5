package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.codec.ValueCodec;
import io.spillway.tier.Access;
import io.spillway.tier.LimitCheck;
import io.spillway.tier.StateTable;
import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.jspecify.annotations.Nullable;

/** State whose entries are one object each. */
abstract class SingleState<K, N, V> extends TableState<K, N, V> {
  final StateTable<K, N, V> table;
  final Copier<V> copier;

  private final LimitCheck<V> limit;

  SingleState(StateTable<K, N, V> table, KeyScope<K> scope, boolean copiesValues) {
    super(table, scope);
    this.table = table;
    this.copier = new Copier<>(getValueSerializer(), copiesValues, guard);
    this.limit = guard.limit(Limit.VALUE, getValueSerializer());
  }

  @Override
  public final void clear() {
    table.remove(scope.group(), key(), namespace());
  }

  @Override
  @SuppressWarnings("unchecked")
  final byte @Nullable [] query(
      int group, K key, N queried, KeyCodec<K, N> ownKeys, TypeSerializer<V> ownValues)
      throws IOException {
    V value =
        table.peek(
            group,
            key,
            queried,
            ownKeys,
            (ValueCodec<V>) ValueCodec.of(StateDescriptor.Type.VALUE, ownValues));
    return value == null ? null : KvStateSerializer.serializeValue(value, ownValues);
  }

  final @Nullable V read(Access access) {
    return table.get(scope.group(), key(), namespace(), access);
  }

  /** Null deletes the entry. */
  final void write(@Nullable V value) {
    if (value == null) {
      clear();
    } else {
      limit.check(value);
      table.put(scope.group(), key(), namespace(), value);
    }
  }
}
