package io.spillway.state;

import io.spillway.large.Maps;
import io.spillway.tier.Access;
import io.spillway.tier.LimitCheck;
import io.spillway.tier.StateTable;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The entries, keys or values of one key's map.
 *
 * <p>The map may spill, load, be spread or be copied for a snapshot while an iterator is open. The
 * iterator then goes on through the keys of the map that it began with, and reads and writes the
 * live one.
 */
final class MapView<K, N, U, V, T> implements Iterable<T> {
  private final Maps<K, N, U, V> maps;
  private final int group;
  private final K key;
  private final N namespace;
  private final Copier<U> keyCopier;
  private final Copier<V> valueCopier;
  private final LimitCheck<V> valueLimit;
  private final Part part;
  private final int hash;
  private final long accessesAtStart;
  private final int movesAtStart;

  /** The map as it last was while the entry existed. */
  private @Nullable Map<U, V> lastSeen;

  MapView(
      Maps<K, N, U, V> maps,
      int group,
      K key,
      N namespace,
      Copier<U> keyCopier,
      Copier<V> valueCopier,
      LimitCheck<V> valueLimit,
      Part part) {
    this.maps = maps;
    this.group = group;
    this.key = key;
    this.namespace = namespace;
    this.keyCopier = keyCopier;
    this.valueCopier = valueCopier;
    this.valueLimit = valueLimit;
    this.part = part;
    this.hash = StateTable.hash(key, namespace);
    this.lastSeen = maps.forView(group, key, namespace);
    this.accessesAtStart = maps.table.accesses();
    this.movesAtStart = maps.table.moves();
  }

  @Override
  public Iterator<T> iterator() {
    boolean isFresh =
        accessesAtStart == maps.table.accesses() && movesAtStart == maps.table.moves();
    Map<U, V> map = isFresh ? lastSeen : lookUp(Access.EXPOSE);
    if (map == null) {
      // As on hashmap, a view that was taken before a clear still shows what was cleared.
      return lastSeen == null
          ? Collections.emptyIterator()
          : new Cursor(Maps.isLarge(lastSeen) ? lastSeen : copyOf(lastSeen), null);
    }
    return new Cursor(map, map);
  }

  private Map<U, V> copyOf(Map<U, V> map) {
    try {
      return maps.codec.copyWhole(map);
    } catch (Throwable e) {
      throw maps.table.guard.failure("copy a map", e);
    }
  }

  private @Nullable Map<U, V> lookUp(Access access) {
    Map<U, V> map = maps.forIteration(group, key, namespace, access);
    if (map != null) {
      lastSeen = map;
    }
    return map;
  }

  /** What {@code T} is of each entry. */
  enum Part {
    ENTRY,
    KEY,
    VALUE
  }

  private final class Cursor implements Iterator<T> {
    private final Map<U, V> walked;
    private final Iterator<Map.Entry<U, V>> entries;
    private @Nullable Map<U, V> live;
    private int movesAtLookUp = maps.table.moves();
    private Map.@Nullable Entry<U, V> last;

    Cursor(Map<U, V> walked, @Nullable Map<U, V> live) {
      this.walked = walked;
      this.entries = walked.entrySet().iterator();
      this.live = live;
    }

    @Override
    public boolean hasNext() {
      return entries.hasNext();
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable T next() {
      Map<U, V> map = live();
      Map.Entry<U, V> entry = entries.next();
      last = entry;
      maps.table.watch.touch(hash, 0);
      if (part == Part.KEY) {
        return (T) keyCopier.passNullable(entry.getKey());
      }
      V value =
          map == null || Maps.areSame(map, walked)
              ? entry.getValue()
              : map.getOrDefault(entry.getKey(), entry.getValue());
      return (T)
          (part == Part.VALUE
              ? valueCopier.passNullable(value)
              : new WritableEntry(entry.getKey(), value));
    }

    @Override
    public void remove() {
      if (last == null) {
        throw new IllegalStateException("remove() must follow a call to next().");
      }
      Map<U, V> map = lookUp(Access.WRITE);
      if (Maps.areSame(map, walked)) {
        entries.remove();
      } else if (map != null) {
        map.remove(last.getKey());
      }
      last = null;
      if (map != null && map.isEmpty()) {
        maps.table.remove(group, key, namespace);
      }
    }

    private @Nullable Map<U, V> live() {
      if (movesAtLookUp != maps.table.moves()) {
        live = lookUp(Access.EXPOSE);
        movesAtLookUp = maps.table.moves();
      }
      return live;
    }
  }

  /** Keeps its key and value after a removal, and writes through to the live map. */
  private final class WritableEntry implements Map.Entry<U, V> {
    private final U storedKey;
    private final @Nullable U givenKey;
    private @Nullable V value;

    WritableEntry(U storedKey, @Nullable V storedValue) {
      this.storedKey = storedKey;
      this.givenKey = keyCopier.passNullable(storedKey);
      this.value = valueCopier.passNullable(storedValue);
    }

    @Override
    public @Nullable U getKey() {
      return givenKey;
    }

    @Override
    public @Nullable V getValue() {
      return value;
    }

    @Override
    public @Nullable V setValue(@Nullable V newValue) {
      valueLimit.check(newValue);
      Map<U, V> map = lookUp(Access.WRITE);
      if (map != null) {
        map.replace(storedKey, valueCopier.passNullable(newValue));
      }
      V old = value;
      value = newValue;
      return old;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Map.Entry
          && Objects.equals(givenKey, ((Map.Entry<?, ?>) other).getKey())
          && Objects.equals(value, ((Map.Entry<?, ?>) other).getValue());
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(givenKey) ^ Objects.hashCode(value);
    }

    @Override
    public String toString() {
      return givenKey + "=" + value;
    }
  }
}
