package io.spillway.state;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.codec.ElementCodec;
import io.spillway.codec.HeapMap;
import io.spillway.codec.MapElements;
import io.spillway.large.Maps;
import io.spillway.tier.Sharing;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The entries, keys or values of one key's map. */
final class MapView<U, V, T> implements Iterable<T> {
  private final SpillableMapState<?, ?, U, V> state;
  private final Maps maps;
  private final int group;
  private final Object key;
  private final Object namespace;
  private final Part part;
  private final long accessesAtStart;
  private final int movesAtStart;

  /** The map as it last was while the entry existed. */
  private @Nullable MapElements lastSeen;

  MapView(SpillableMapState<?, ?, U, V> state, int group, Object key, Object namespace, Part part) {
    this.state = state;
    this.maps = state.maps;
    this.group = group;
    this.key = key;
    this.namespace = namespace;
    this.part = part;
    this.lastSeen = maps.forView(group, key, namespace);
    this.accessesAtStart = maps.table.accesses();
    this.movesAtStart = maps.table.moves();
  }

  @Override
  public Iterator<T> iterator() {
    boolean isFresh =
        accessesAtStart == maps.table.accesses() && movesAtStart == maps.table.moves();
    MapElements map = isFresh ? lastSeen : maps.forIteration(group, key, namespace);
    if (map != null) {
      lastSeen = map;
      return new Items(cursorOn(map));
    } else if (lastSeen == null || maps.table.sharing == Sharing.COPIED) {
      return Collections.emptyIterator();
    }
    // As on hashmap, a view that was taken before a clear still shows what was cleared.
    MapCursor cursor =
        cursorOn(lastSeen instanceof HeapMap ? copyOf((HeapMap) lastSeen) : lastSeen);
    cursor.detach();
    return new Items(cursor);
  }

  private MapCursor cursorOn(MapElements map) {
    return new MapCursor(maps, state.cursors, group, key, namespace, map, part != Part.KEY);
  }

  private HeapMap copyOf(HeapMap map) {
    try {
      return maps.codec.copyWhole(map);
    } catch (Throwable e) {
      throw maps.table.guard.failure("copy a map", e);
    }
  }

  private @Nullable V valueFor(Object mapKey, Object element) {
    V value = ElementCodec.unmask(element);
    return value == null ? null : state.handover.out(value, group, key, namespace, mapKey);
  }

  /** What {@code T} is of each entry. */
  enum Part {
    ENTRY,
    KEY,
    VALUE
  }

  private final class Items implements Iterator<T> {
    private final MapCursor cursor;
    private @Nullable Object removable;

    Items(MapCursor cursor) {
      this.cursor = cursor;
    }

    @Override
    public boolean hasNext() {
      return cursor.hasNext();
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable T next() {
      HeapMap.Node node = cursor.next();
      Object mapKey = node.getKey();
      removable = mapKey;
      if (part == Part.KEY) {
        return (T) state.mapKeyFor(mapKey);
      }
      V value = valueFor(mapKey, cursor.elementOf(node));
      return (T) (part == Part.VALUE ? value : new WritableEntry(cursor, mapKey, value));
    }

    @Override
    public void remove() {
      checkState(removable != null, "remove() must follow a call to next().");
      if (!cursor.isDetached()) {
        state.remove(group, key, namespace, requireNonNull(removable));
      }
      removable = null;
    }
  }

  /** Keeps its key and value after a removal, and writes through to the live map. */
  private final class WritableEntry implements Map.Entry<U, V> {
    private final MapCursor cursor;
    private final Object mapKey;
    private @Nullable U givenKey;
    private @Nullable V value;

    WritableEntry(MapCursor cursor, Object mapKey, @Nullable V value) {
      this.cursor = cursor;
      this.mapKey = mapKey;
      this.value = value;
    }

    @Override
    public @Nullable U getKey() {
      if (givenKey == null) {
        givenKey = state.mapKeyFor(mapKey);
      }
      return givenKey;
    }

    @Override
    public @Nullable V getValue() {
      return value;
    }

    /** RocksDB writes it even if the key has been removed meanwhile. */
    @Override
    public @Nullable V setValue(@Nullable V newValue) {
      state.handover.check(newValue);
      if (maps.table.sharing == Sharing.COPIED || (!cursor.isDetached() && isLive())) {
        state.put(group, key, namespace, mapKey, newValue, true);
      }
      V old = value;
      value = newValue;
      return old;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Map.Entry
          && Objects.equals(getKey(), ((Map.Entry<?, ?>) other).getKey())
          && Objects.equals(value, ((Map.Entry<?, ?>) other).getValue());
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(getKey()) ^ Objects.hashCode(value);
    }

    @Override
    public String toString() {
      return getKey() + "=" + value;
    }

    private boolean isLive() {
      MapElements map = maps.forIteration(group, key, namespace);
      return map != null && map.has(mapKey);
    }
  }
}
