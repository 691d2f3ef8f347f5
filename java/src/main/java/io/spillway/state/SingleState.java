package io.spillway.state;

import io.spillway.alias.Place;
import io.spillway.alias.StateAliases;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.table.Access;
import io.spillway.table.StateTable;
import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.jspecify.annotations.Nullable;

/** State whose entries are one object each. */
abstract class SingleState<K, N, V> extends TableState<K, N, V> implements StateAliases.Holder<V> {
  final StateTable<V> table;
  final Handover<V> handover;

  SingleState(StateTable<V> table, StateContext context) {
    super(table, context);
    this.table = table;
    this.handover = new Handover<>(context, table, this);
  }

  @Override
  public final void clear() {
    enter();
    table.remove(scope.group(), key(), namespace());
    leave();
  }

  @Override
  public final @Nullable V find(Place place) {
    V value = table.get(place.group, place.key, place.namespace, Access.READ);
    return place.isHeldBy(value) ? value : null;
  }

  @Override
  public final void replace(Place place, V value) {
    table.put(place.group, place.key, place.namespace, value);
  }

  @Override
  @SuppressWarnings("unchecked")
  final byte @Nullable [] query(
      int group, Object key, Object queried, KeyCodec ownKeys, TypeSerializer<V> ownValues)
      throws IOException {
    ValueCodec<Object> codec =
        ValueCodec.of(StateDescriptor.Type.VALUE, ownValues, scope.semantics);
    V value = table.peek(group, key, queried, ownKeys, (ValueCodec<V>) codec);
    return value == null ? null : KvStateSerializer.serializeValue(value, ownValues);
  }

  /** The value for the job. */
  final @Nullable V read() {
    enter();
    Object key = key();
    Object namespace = namespace();
    V value = table.get(scope.group(), key, namespace, handover.access);
    return leave(value == null ? null : handover.out(value, scope.group(), key, namespace, null));
  }

  /** Takes a value of the job's. Null deletes the entry. */
  final void write(@Nullable V value) {
    if (value == null) {
      clear();
    } else {
      write(key(), namespace(), value);
    }
  }

  final void write(Object key, Object namespace, V value) {
    enter();
    handover.check(value);
    table.put(
        scope.group(), key, namespace, handover.in(value, scope.group(), key, namespace, null));
    leave();
  }
}
