package io.spillway.codec;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One entry's map, in any of its forms. Keys are in their normal form, and a null value is {@link
 * ElementCodec#NULL}.
 */
@Internal
public interface MapElements {
  /** Null if the map lacks the key. */
  @Nullable Object find(Object key);

  default boolean has(Object key) {
    return find(key) != null;
  }

  /** A map that has the key already keeps the object that it has for it. */
  void set(Object key, Object element);

  void delete(Object key);

  boolean isEmpty();
}
