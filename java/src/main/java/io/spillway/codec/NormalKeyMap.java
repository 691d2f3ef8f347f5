package io.spillway.codec;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A map for keys whose {@code equals} does not follow their bytes. It holds each key in a normal
 * form that does, so that a key finds the same entry before and after a spill.
 */
final class NormalKeyMap<K, V> extends AbstractMap<K, V> {
  private final Map<Object, V> entries = new HashMap<>();
  private final KeyForm<K> form;

  NormalKeyMap(KeyForm<K> form) {
    this.form = form;
  }

  @Override
  public @Nullable V get(Object key) {
    return entries.get(normal(key));
  }

  @Override
  public boolean containsKey(Object key) {
    return entries.containsKey(normal(key));
  }

  @Override
  public @Nullable V put(K key, V value) {
    return entries.put(normal(key), value);
  }

  @Override
  public @Nullable V remove(Object key) {
    return entries.remove(normal(key));
  }

  @Override
  public int size() {
    return entries.size();
  }

  @Override
  public Set<Entry<K, V>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return entries.size();
      }

      @Override
      public Iterator<Entry<K, V>> iterator() {
        return new Entries(entries.entrySet().iterator());
      }
    };
  }

  @SuppressWarnings("unchecked")
  private Object normal(Object key) {
    return form.toNormal((K) key);
  }

  private final class Entries implements Iterator<Entry<K, V>> {
    private final Iterator<Entry<Object, V>> normalEntries;

    Entries(Iterator<Entry<Object, V>> normalEntries) {
      this.normalEntries = normalEntries;
    }

    @Override
    public boolean hasNext() {
      return normalEntries.hasNext();
    }

    @Override
    public Entry<K, V> next() {
      Entry<Object, V> entry = normalEntries.next();
      return new SimpleImmutableEntry<>(form.fromNormal(entry.getKey()), entry.getValue());
    }

    @Override
    public void remove() {
      normalEntries.remove();
    }
  }
}
