package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.alias.Place;
import io.spillway.alias.StateAliases;
import io.spillway.codec.ElementCodec;
import io.spillway.codec.HeapMap;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.codec.MapElements;
import io.spillway.key.KeyForm;
import io.spillway.large.Maps;
import io.spillway.tier.Access;
import io.spillway.tier.LimitCheck;
import io.spillway.tier.Sharing;
import java.io.IOException;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.jspecify.annotations.Nullable;

/** {@code MapState} over {@link Maps}. An empty map is no entry. */
final class SpillableMapState<K, N, U, V> extends TableState<K, N, Map<U, V>>
    implements InternalMapState<K, N, U, V>, StateAliases.Holder<V> {
  /** How many of the entries of one {@code putAll} the job is taken to be able to refill. */
  private static final int REMEMBERED_ENTRIES = 8;

  final Maps maps;
  final Handover<V> handover;
  final OpenCursors cursors;

  private final KeyForm<U> mapKeys;
  private final LimitCheck<U> keyLimit;

  @SuppressWarnings("unchecked")
  SpillableMapState(Maps maps, StateContext context) {
    super(maps.table, context);
    this.maps = maps;
    handover = new Handover<>(context, maps.table, this);
    cursors = new OpenCursors(context.tiers);
    mapKeys = (KeyForm<U>) maps.codec.keys;
    keyLimit = guard.limit(Limit.MAP_KEY, mapKeys.serializer);
  }

  @Override
  public @Nullable V get(U mapKey) {
    Object normal = normalMapKey(mapKey);
    Object key = key();
    Object namespace = namespace();
    MapElements map = maps.forElement(scope.group(), key, namespace, handover.access, normal);
    V value = map == null ? null : ElementCodec.unmask(map.find(normal));
    return value == null ? null : handover.out(value, scope.group(), key, namespace, normal);
  }

  @Override
  public boolean contains(U mapKey) {
    Object normal = normalMapKey(mapKey);
    MapElements map = maps.forElement(scope.group(), key(), namespace(), Access.READ, normal);
    return map != null && map.has(normal);
  }

  @Override
  public boolean isEmpty() {
    MapElements map = maps.forElement(scope.group(), key(), namespace(), Access.READ, null);
    return map == null || map.isEmpty();
  }

  @Override
  public void put(U mapKey, @Nullable V value) {
    handover.check(value);
    put(scope.group(), key(), namespace(), normalMapKey(mapKey), value, true);
  }

  @Override
  public void putAll(@Nullable Map<U, V> entries) {
    if (entries == null) {
      return;
    }
    entries.forEach(
        (mapKey, value) -> {
          keyLimit.check(mapKey);
          handover.check(value);
        });
    Object key = key();
    Object namespace = namespace();
    int left = entries.size();
    for (Map.Entry<U, V> entry : entries.entrySet()) {
      boolean remembers = left-- <= REMEMBERED_ENTRIES;
      put(scope.group(), key, namespace, normalMapKey(entry.getKey()), entry.getValue(), remembers);
    }
  }

  @Override
  public void remove(U mapKey) {
    remove(scope.group(), key(), namespace(), normalMapKey(mapKey));
  }

  @Override
  public void clear() {
    Object key = key();
    Object namespace = namespace();
    cursors.beforeClear(scope.group(), key, namespace);
    maps.clear(scope.group(), key, namespace);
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
  public @Nullable V find(Place place) {
    Object element = elementIn(place, Access.READ).find(requireNonNull(place.mapKey));
    return place.isHeldBy(element) ? ElementCodec.unmask(element) : null;
  }

  @Override
  public void replace(Place place, V value) {
    elementIn(place, Access.WRITE).set(requireNonNull(place.mapKey), value);
  }

  @Override
  @SuppressWarnings("unchecked")
  byte @Nullable [] query(
      int group, Object key, Object queried, KeyCodec ownKeys, TypeSerializer<Map<U, V>> ownValues)
      throws IOException {
    HeapMap map = maps.peek(group, key, queried, ownKeys, ownValues, scope.semantics);
    if (map == null || map.isEmpty()) {
      return null;
    }
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) ownValues;
    KeyForm<U> form = new KeyForm<>(serializer.getKeySerializer(), scope.semantics);
    List<Map.Entry<U, V>> entries = new ArrayList<>();
    for (Map.Entry<Object, Object> entry : map.entrySet()) {
      entries.add(
          new AbstractMap.SimpleEntry<>(
              form.fromNormal(entry.getKey(), false), ElementCodec.unmask(entry.getValue())));
    }
    return KvStateSerializer.serializeMap(
        entries, serializer.getKeySerializer(), serializer.getValueSerializer());
  }

  void put(
      int group,
      Object key,
      Object namespace,
      Object mapKey,
      @Nullable V value,
      boolean remembers) {
    Object kept = maps.parts.ownNamespace(mapKey);
    Object element =
        value == null
            ? ElementCodec.NULL
            : handover.in(value, group, key, namespace, kept, remembers);
    cursors.beforeWrite(group, key, namespace, kept);
    MapElements map = maps.forElement(group, key, namespace, Access.WRITE, kept);
    if (map != null) {
      map.set(kept, element);
    } else {
      HeapMap created = new HeapMap();
      created.set(kept, element);
      maps.store(group, key, namespace, created);
    }
  }

  void remove(int group, Object key, Object namespace, Object mapKey) {
    cursors.beforeWrite(group, key, namespace, mapKey);
    MapElements map = maps.forElement(group, key, namespace, Access.WRITE, mapKey);
    if (map != null) {
      map.delete(mapKey);
      if (map.isEmpty()) {
        maps.table.remove(group, key, namespace);
      }
    }
  }

  @Nullable U mapKeyFor(Object normal) {
    try {
      return mapKeys.fromNormal(normal, maps.table.sharing != Sharing.WRITTEN_BACK);
    } catch (Throwable e) {
      throw guard.failure("deserialize a map key", e);
    }
  }

  private Object normalMapKey(@Nullable U mapKey) {
    keyLimit.check(mapKey);
    try {
      return mapKeys.toNormal(mapKey);
    } catch (Throwable e) {
      throw guard.failure("serialize a map key", e);
    }
  }

  private MapElements elementIn(Place place, Access access) {
    MapElements map =
        maps.forElement(place.group, place.key, place.namespace, access, place.mapKey);
    return map != null ? map : new HeapMap();
  }

  /** The view stays with the key and namespace that are current now. */
  private <T> Iterable<T> view(MapView.Part part) {
    return new MapView<>(
        this, scope.group(), maps.table.ownKey(key()), maps.table.ownNamespace(namespace()), part);
  }
}
