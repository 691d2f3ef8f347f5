package io.spillway.state;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.large.Maps;
import io.spillway.tier.Access;
import io.spillway.tier.LimitCheck;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.jspecify.annotations.Nullable;

/** {@code MapState} over {@link Maps}. An empty map is no entry. */
final class SpillableMapState<K, N, U, V> extends TableState<K, N, Map<U, V>>
    implements InternalMapState<K, N, U, V> {
  private final Maps<K, N, U, V> maps;
  private final Copier<U> keyCopier;
  private final Copier<V> valueCopier;
  private final LimitCheck<U> keyLimit;
  private final LimitCheck<V> valueLimit;

  SpillableMapState(Maps<K, N, U, V> maps, KeyScope<K> scope, boolean copiesValues) {
    super(maps.table, scope);
    this.maps = maps;
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) getValueSerializer();
    keyCopier = new Copier<>(serializer.getKeySerializer(), copiesValues, guard);
    valueCopier = new Copier<>(serializer.getValueSerializer(), copiesValues, guard);
    keyLimit = guard.limit(Limit.MAP_KEY, serializer.getKeySerializer());
    valueLimit = guard.limit(Limit.VALUE, serializer.getValueSerializer());
  }

  @Override
  public @Nullable V get(U key) {
    keyLimit.check(key);
    Map<U, V> map = read(valueCopier.access, key != null);
    return map == null ? null : valueCopier.passNullable(map.get(key));
  }

  @Override
  public boolean contains(U key) {
    keyLimit.check(key);
    Map<U, V> map = read(Access.READ, key != null);
    return map != null && map.containsKey(key);
  }

  @Override
  public boolean isEmpty() {
    Map<U, V> map = read(Access.READ, true);
    return map == null || map.isEmpty();
  }

  @Override
  public void put(U key, @Nullable V value) {
    checkLimits(key, value);
    Map<U, V> existing = read(Access.WRITE, key != null);
    Map<U, V> map = existing == null ? maps.codec.newMap() : existing;
    putInto(map, key, value);
    if (existing == null) {
      maps.store(scope.group(), key(), namespace(), map);
    }
  }

  @Override
  public void putAll(@Nullable Map<U, V> entries) {
    if (entries == null || entries.isEmpty()) {
      return;
    }
    entries.forEach(this::checkLimits);
    Map<U, V> existing = read(Access.WRITE, false);
    if (existing != null && Maps.isLarge(existing)) {
      entries.forEach(this::put);
      return;
    }
    Map<U, V> map = existing == null ? maps.codec.newMap() : existing;
    entries.forEach((key, value) -> putInto(map, key, value));
    maps.store(scope.group(), key(), namespace(), map);
  }

  @Override
  public void remove(U key) {
    keyLimit.check(key);
    Map<U, V> map = read(Access.WRITE, key != null);
    if (map != null) {
      map.remove(key);
      if (map.isEmpty()) {
        maps.table.remove(scope.group(), key(), namespace());
      }
    }
  }

  @Override
  public void clear() {
    maps.clear(scope.group(), key(), namespace());
  }

  @Override
  public Iterator<Map.Entry<U, V>> iterator() {
    return entries().iterator();
  }

  @Override
  public Iterable<Map.Entry<U, V>> entries() {
    return view(MapView.Part.ENTRY);
  }

  @Override
  public Iterable<U> keys() {
    return view(MapView.Part.KEY);
  }

  @Override
  public Iterable<V> values() {
    return view(MapView.Part.VALUE);
  }

  @Override
  byte @Nullable [] query(
      int group, K key, N queried, KeyCodec<K, N> ownKeys, TypeSerializer<Map<U, V>> ownValues)
      throws IOException {
    Map<U, V> map = maps.peek(group, key, queried, ownKeys, ownValues);
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) ownValues;
    return map == null || map.isEmpty()
        ? null
        : KvStateSerializer.serializeMap(
            map.entrySet(), serializer.getKeySerializer(), serializer.getValueSerializer());
  }

  private @Nullable Map<U, V> read(Access access, boolean allowsPacked) {
    return maps.forElement(scope.group(), key(), namespace(), access, allowsPacked);
  }

  private void checkLimits(U key, @Nullable V value) {
    keyLimit.check(key);
    valueLimit.check(value);
  }

  private void putInto(Map<U, V> map, U key, @Nullable V value) {
    map.put(keyCopier.passNullable(key), valueCopier.passNullable(value));
  }

  /** The view stays with the key and namespace that are current now. */
  private <T> Iterable<T> view(MapView.Part part) {
    return new MapView<>(
        maps, scope.group(), key(), namespace(), keyCopier, valueCopier, valueLimit, part);
  }
}
