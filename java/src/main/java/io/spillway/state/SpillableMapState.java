package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.alias.Place;
import io.spillway.alias.StateAliases;
import io.spillway.codec.ElementCodec;
import io.spillway.codec.HeapMap;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.MapCodec;
import io.spillway.collection.Maps;
import io.spillway.collection.OpenMap;
import io.spillway.key.KeyForm;
import io.spillway.limits.Limit;
import io.spillway.limits.LimitCheck;
import io.spillway.table.Access;
import io.spillway.table.GuardedCodec;
import io.spillway.table.Sharing;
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
    implements InternalMapState<K, N, U, V>, StateAliases.Holder<V>, MapView.Owner<U, V> {
  /** How many of the entries of one {@code putAll} the job is taken to be able to refill. */
  private static final int REMEMBERED_ENTRIES = 8;

  private final Maps maps;
  private final Handover<V> handover;
  private final OpenMaps open;

  private final KeyForm<U> mapKeys;
  private final LimitCheck<U> keyLimit;

  @SuppressWarnings("unchecked")
  SpillableMapState(Maps maps, StateContext context) {
    super(maps.table, context);
    this.maps = maps;
    handover = new Handover<>(context, maps.table, this);
    open = new OpenMaps(context.tiers);
    mapKeys = (KeyForm<U>) maps.codec.keys;
    keyLimit = failures.limit(Limit.MAP_KEY, mapKeys.serializer);
  }

  @Override
  public @Nullable V get(U mapKey) {
    enter();
    Object normal = normalMapKey(mapKey);
    Object key = key();
    Object namespace = namespace();
    V value = ElementCodec.unmask(maps.get(scope.group(), key, namespace, normal, handover.access));
    return leave(value == null ? null : handover.out(value, scope.group(), key, namespace, normal));
  }

  @Override
  public boolean contains(U mapKey) {
    enter();
    boolean answer = maps.contains(scope.group(), key(), namespace(), normalMapKey(mapKey));
    leave();
    return answer;
  }

  @Override
  public boolean isEmpty() {
    enter();
    boolean answer = maps.isEmpty(scope.group(), key(), namespace());
    leave();
    return answer;
  }

  @Override
  public void put(U mapKey, @Nullable V value) {
    enter();
    handover.check(value);
    put(scope.group(), key(), namespace(), normalMapKey(mapKey), value, true);
    leave();
  }

  @Override
  public void putAll(@Nullable Map<U, V> entries) {
    enter();
    if (entries == null) {
      leave();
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
    leave();
  }

  @Override
  public void remove(U mapKey) {
    enter();
    remove(scope.group(), key(), namespace(), normalMapKey(mapKey));
    leave();
  }

  @Override
  public void clear() {
    enter();
    Object key = key();
    Object namespace = namespace();
    open.beforeClear(scope.group(), key, namespace);
    maps.table.remove(scope.group(), key, namespace);
    leave();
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
    Object element =
        maps.get(
            place.group, place.key, place.namespace, requireNonNull(place.mapKey), Access.READ);
    return place.isHeldBy(element) ? ElementCodec.unmask(element) : null;
  }

  @Override
  public void replace(Place place, V value) {
    maps.put(place.group, place.key, place.namespace, requireNonNull(place.mapKey), value);
  }

  @Override
  public OpenMap.Slice sliceAfter(OpenMap map, OpenMap.@Nullable Slice last) {
    enter();
    OpenMap.Slice slice = map.sliceAfter(last);
    leave();
    return slice;
  }

  @Override
  public @Nullable U keyFor(Object normal) {
    try {
      return mapKeys.fromNormal(normal, maps.table.codec.sharing != Sharing.WRITTEN_BACK);
    } catch (Throwable e) {
      throw failures.failure("deserialize a map key", e);
    }
  }

  @Override
  public @Nullable V valueFor(OpenMap map, OpenMap.Slice slice, int index) {
    enter();
    V value = ElementCodec.unmask(slice.element(index));
    // Only the aliases need the key, which may have to be decoded.
    return leave(
        value == null
            ? null
            : handover.out(
                value,
                map.group,
                map.key,
                map.namespace,
                handover.aliases == null ? null : slice.key(index)));
  }

  /** RocksDB writes it even if the key has been removed meanwhile. */
  @Override
  public void setValue(OpenMap map, Object mapKey, @Nullable V value) {
    handover.check(value);
    if (!map.isCleared()
        && (maps.table.codec.sharing != Sharing.SHARED
            || maps.contains(map.group, map.key, map.namespace, mapKey))) {
      put(map.group, map.key, map.namespace, mapKey, value, true);
    }
  }

  @Override
  public void remove(OpenMap map, Object mapKey) {
    remove(map.group, map.key, map.namespace, mapKey);
  }

  @Override
  @SuppressWarnings("unchecked")
  byte @Nullable [] query(
      int group, Object key, Object queried, KeyCodec ownKeys, TypeSerializer<Map<U, V>> ownValues)
      throws IOException {
    MapSerializer<U, V> serializer = (MapSerializer<U, V>) ownValues;
    HeapMap map =
        maps.table.peek(group, key, queried, ownKeys, new MapCodec(serializer, scope.semantics));
    if (map == null || map.isEmpty()) {
      return null;
    }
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

  private void put(
      int group,
      Object key,
      Object namespace,
      Object mapKey,
      @Nullable V value,
      boolean remembers) {
    Object kept = maps.table.codec.own(mapKeys, mapKey);
    Object element =
        value == null
            ? ElementCodec.NULL
            : handover.in(value, group, key, namespace, kept, remembers);
    open.beforeWrite(group, key, namespace, kept);
    maps.put(group, key, namespace, kept, element);
  }

  private void remove(int group, Object key, Object namespace, Object mapKey) {
    open.beforeWrite(group, key, namespace, mapKey);
    maps.remove(group, key, namespace, mapKey);
  }

  /** Empty if it cannot be serialized, which the call that has this key will find out. */
  @SuppressWarnings("unchecked")
  byte[] tryBytesOf(@Nullable Object mapKey) {
    try {
      return mapKeys.bytesOf(mapKeys.toNormal((U) mapKey));
    } catch (IOException | RuntimeException e) {
      return new byte[0];
    }
  }

  private Object normalMapKey(@Nullable U mapKey) {
    keyLimit.check(mapKey);
    try {
      return mapKeys.toNormal(mapKey);
    } catch (Throwable e) {
      throw failures.failure("serialize a map key", e);
    }
  }

  /** The view stays with the key and namespace that are current now. */
  private <T> Iterable<T> view(MapView.Part part) {
    GuardedCodec<?> codec = maps.table.codec;
    OpenMap map =
        new OpenMap(
            maps,
            scope.group(),
            codec.ownKey(key()),
            codec.ownNamespace(namespace()),
            part != MapView.Part.KEY);
    open.add(map);
    return new MapView<>(this, map, part);
  }
}
