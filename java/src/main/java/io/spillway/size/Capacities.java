package io.spillway.size;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import org.jspecify.annotations.Nullable;

/**
 * The length of the array inside one of the JDK's collections, which stays when its elements go.
 * Flink opens {@code java.util} to reflection by default.
 */
final class Capacities {
  private static final @Nullable Field LIST_ARRAY = open(ArrayList.class, "elementData");
  private static final @Nullable Field MAP_ARRAY = open(HashMap.class, "table");
  private static final @Nullable Field SET_MAP = open(HashSet.class, "map");

  private Capacities() {}

  /** Returns {@code usual} if it cannot be read. */
  static long of(Object collection, long usual) {
    try {
      if (collection instanceof HashSet && SET_MAP != null) {
        return of(SET_MAP.get(collection), usual);
      }
      Field field =
          collection instanceof ArrayList
              ? LIST_ARRAY
              : collection instanceof HashMap ? MAP_ARRAY : null;
      Object array = field == null ? null : field.get(collection);
      return array == null ? usual : Array.getLength(array);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("A field that was made accessible is not.", e);
    }
  }

  private static @Nullable Field open(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      return field.trySetAccessible() ? field : null;
    } catch (NoSuchFieldException e) {
      return null;
    }
  }
}
