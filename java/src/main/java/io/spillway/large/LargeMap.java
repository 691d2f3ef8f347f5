package io.spillway.large;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.ElementCodec;
import io.spillway.codec.Head;
import io.spillway.tier.Access;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A large map, seen through its head. Only {@code size} and what builds on it read all of it. */
final class LargeMap<U, V> extends AbstractMap<U, V> {
  final Head head;
  private final Maps<?, ?, U, V> maps;
  private final int group;
  private final Long id;

  LargeMap(Maps<?, ?, U, V> maps, int group, Head head) {
    this.maps = maps;
    this.group = group;
    this.head = head;
    this.id = head.id;
  }

  @Override
  public @Nullable V get(@Nullable Object key) {
    return ElementCodec.unmask(element(key, maps.valueAccess));
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return element(key, Access.READ) != null;
  }

  @Override
  public @Nullable V put(@Nullable U key, @Nullable V value) {
    Object normal = normal(key);
    Object old = maps.parts.get(group, id, normal, Access.READ);
    if (old == null) {
      maps.directory.add(group, maps.parts.keyBytes(id, normal));
    }
    maps.parts.put(group, id, normal, ElementCodec.mask(value));
    maps.writes++;
    maps.tiers.trash.removeSome();
    return ElementCodec.unmask(old);
  }

  @Override
  public @Nullable V remove(@Nullable Object key) {
    if (!maps.keys.canBeKey(key)) {
      return null;
    }
    Object normal = normal(key);
    Object old = maps.parts.get(group, id, normal, Access.READ);
    if (old != null) {
      maps.removeElement(group, id, normal);
    }
    return ElementCodec.unmask(old);
  }

  @Override
  public boolean isEmpty() {
    return !maps.directory.keys(group, head.keyPrefix(), 1).next();
  }

  @Override
  public Set<Entry<U, V>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Entry<U, V>> iterator() {
        return new Entries();
      }

      @Override
      public int size() {
        int size = 0;
        for (KeyCursor keys = newCursor(); size < Integer.MAX_VALUE && keys.next() != null; ) {
          size++;
        }
        return size;
      }
    };
  }

  private @Nullable Object element(@Nullable Object key, Access access) {
    return maps.keys.canBeKey(key) ? maps.parts.get(group, id, normal(key), access) : null;
  }

  private KeyCursor newCursor() {
    return new KeyCursor(maps.directory, group, head, maps.keys, maps.table.guard);
  }

  @SuppressWarnings("unchecked")
  private Object normal(@Nullable Object key) {
    return maps.toNormal((U) key);
  }

  private final class Entries implements Iterator<Entry<U, V>> {
    private final KeyCursor keys = newCursor();
    private @Nullable Object nextKey;
    private @Nullable Object nextElement;
    private int changesAtLookAhead;
    private @Nullable Object lastKey;

    @Override
    public boolean hasNext() {
      while (nextElement == null) {
        maps.tiers.beforeAccess();
        nextKey = keys.next();
        if (nextKey == null) {
          return false;
        }
        nextElement = maps.parts.get(group, id, nextKey, maps.valueAccess);
        changesAtLookAhead = changes();
      }
      return true;
    }

    @Override
    public Entry<U, V> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      Object key = requireNonNull(nextKey);
      Object current =
          changes() == changesAtLookAhead ? null : maps.parts.get(group, id, key, maps.valueAccess);
      V value = ElementCodec.unmask(current != null ? current : nextElement);
      nextElement = null;
      lastKey = key;
      return new SimpleImmutableEntry<>(maps.fromNormal(key), value);
    }

    @Override
    public void remove() {
      maps.removeElement(group, id, requireNonNull(lastKey));
    }

    private int changes() {
      return maps.writes + maps.tiers.moves();
    }
  }
}
