package io.spillway.state;

import io.spillway.codec.ValueCodec;
import io.spillway.tier.StateTable;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.jspecify.annotations.Nullable;

/** {@code MapState} over a {@link StateTable}. A map is one entry, and an empty map is none. */
final class SpillableMapState<K, N, U, V> extends TableState<K, N, Map<U, V>>
    implements InternalMapState<K, N, U, V> {
  private final Copier<U> keyCopier;
  private final Copier<V> valueCopier;

  SpillableMapState(StateTable<K, N, Map<U, V>> table, KeyScope<K> scope, boolean copiesValues) {
    super(StateDescriptor.Type.MAP, table, scope);
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) table.values.serializer;
    keyCopier = new Copier<>(serializer.getKeySerializer(), copiesValues);
    valueCopier = new Copier<>(serializer.getValueSerializer(), copiesValues);
  }

  @Override
  public @Nullable V get(U key) {
    Map<U, V> map = read(valueCopier.exposes);
    return map == null ? null : valueCopier.passNullable(map.get(key));
  }

  @Override
  public boolean contains(U key) {
    Map<U, V> map = read(false);
    return map != null && map.containsKey(key);
  }

  @Override
  public boolean isEmpty() {
    return read(false) == null;
  }

  @Override
  public void put(U key, @Nullable V value) {
    Map<U, V> existing = read(true);
    Map<U, V> map = existing == null ? table.values.newInstance() : existing;
    putInto(map, key, value);
    if (existing == null) {
      write(map);
    }
  }

  @Override
  public void putAll(@Nullable Map<U, V> entries) {
    if (entries != null && !entries.isEmpty()) {
      Map<U, V> existing = read(true);
      Map<U, V> map = existing == null ? table.values.newInstance() : existing;
      entries.forEach((key, value) -> putInto(map, key, value));
      write(map);
    }
  }

  @Override
  public void remove(U key) {
    Map<U, V> map = read(true);
    if (map != null) {
      map.remove(key);
      if (map.isEmpty()) {
        clear();
      }
    }
  }

  @Override
  public Iterator<Map.Entry<U, V>> iterator() {
    return entries().iterator();
  }

  @Override
  public Iterable<Map.Entry<U, V>> entries() {
    return view(entry -> entry);
  }

  @Override
  public Iterable<U> keys() {
    return view(Map.Entry::getKey);
  }

  @Override
  public Iterable<V> values() {
    return view(Map.Entry::getValue);
  }

  @Override
  byte[] serializeForQuery(Map<U, V> map, ValueCodec<Map<U, V>> codec) throws IOException {
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) codec.serializer;
    return KvStateSerializer.serializeMap(
        map.entrySet(), serializer.getKeySerializer(), serializer.getValueSerializer());
  }

  private void putInto(Map<U, V> map, U key, @Nullable V value) {
    map.put(keyCopier.passNullable(key), valueCopier.passNullable(value));
  }

  /** The view stays with the key and namespace that are current now. */
  private <T> Iterable<T> view(Function<Map.Entry<U, V>, T> part) {
    return new MapView<>(
        table, scope.group(), scope.key(), namespace(), keyCopier, valueCopier, part);
  }
}
