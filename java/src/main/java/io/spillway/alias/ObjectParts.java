package io.spillway.alias;

import io.spillway.key.PlainKeys;
import io.spillway.size.ObjectSizer;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lists the objects inside a value that the job can change. Each has a fingerprint of its own
 * contents, in which other such objects count by their identity. It looks at a bounded number of
 * objects, and at the first few elements of each collection.
 */
final class ObjectParts {
  private static final int MAX_PARTS = 64;
  private static final int MAX_ELEMENTS = 16;
  private static final int MAX_ARRAY_READS = 1024;

  /** Empty for classes whose objects belong to the program. */
  private final Map<Class<?>, Optional<List<Field>>> fieldsByClass = new HashMap<>();

  /** The value itself is among them. */
  IdentityHashMap<Object, Long> of(Object value) {
    IdentityHashMap<Object, Long> parts = new IdentityHashMap<>();
    try {
      visit(value, parts);
    } catch (IllegalAccessException | RuntimeException e) {
      // A value may refer to a collection that others change. Looking at it must not fail the job.
      parts.clear();
    }
    return parts;
  }

  /** Returns what stands for the object in another's fingerprint. */
  private long visit(@Nullable Object object, IdentityHashMap<Object, Long> parts)
      throws IllegalAccessException {
    if (object == null) {
      return 0;
    } else if (PlainKeys.isImmutable(object.getClass()) || object instanceof Enum) {
      return object.hashCode();
    } else if (parts.containsKey(object) || parts.size() == MAX_PARTS) {
      return System.identityHashCode(object);
    }
    List<Field> fields =
        fieldsByClass.computeIfAbsent(object.getClass(), ObjectParts::fieldsOf).orElse(null);
    if (fields == null) {
      return System.identityHashCode(object);
    }
    parts.put(object, 0L);
    long print = contentsOf(object, parts);
    for (Field field : fields) {
      print = mix(print, visit(field.get(object), parts));
    }
    parts.put(object, print);
    return System.identityHashCode(object);
  }

  /** What the JDK's own code holds, which reflection may not read. */
  private long contentsOf(Object object, IdentityHashMap<Object, Long> parts)
      throws IllegalAccessException {
    if (object.getClass().isArray()) {
      int length = Array.getLength(object);
      int reads = object instanceof Object[] ? MAX_PARTS : MAX_ARRAY_READS;
      long print = object instanceof byte[] ? Arrays.hashCode((byte[]) object) : length;
      for (int i = 0; i < Math.min(length, reads) && !(object instanceof byte[]); i++) {
        print = mix(print, visit(Array.get(object, i), parts));
      }
      return print;
    } else if (!object.getClass().getName().startsWith("java.")) {
      return 0;
    } else if (object instanceof Map) {
      Map<?, ?> map = (Map<?, ?>) object;
      return mix(elementsOf(map.keySet(), parts), elementsOf(map.values(), parts));
    } else if (object instanceof Collection) {
      return elementsOf((Collection<?>) object, parts);
    }
    return object instanceof CharSequence ? object.toString().hashCode() : object.hashCode();
  }

  private long elementsOf(Collection<?> collection, IdentityHashMap<Object, Long> parts)
      throws IllegalAccessException {
    long print = collection.size();
    Iterator<?> elements = collection.iterator();
    for (int i = 0; i < MAX_ELEMENTS && elements.hasNext(); i++) {
      print = mix(print, visit(elements.next(), parts));
    }
    return print;
  }

  /** Transient fields are left out, since no snapshot has them. */
  private static Optional<List<Field>> fieldsOf(Class<?> type) {
    if (ObjectSizer.belongsToProgram(type)) {
      return Optional.empty();
    }
    List<Field> fields = new ArrayList<>();
    for (Class<?> level = type;
        level != null && !level.getName().startsWith("java.");
        level = level.getSuperclass()) {
      for (Field field : level.getDeclaredFields()) {
        boolean stored = (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0;
        if (stored && field.trySetAccessible()) {
          fields.add(field);
        }
      }
    }
    return Optional.of(fields);
  }

  private static long mix(long print, long next) {
    return Long.rotateLeft(print, 29) * 0x9e37_79b9_7f4a_7c15L + next;
  }
}
