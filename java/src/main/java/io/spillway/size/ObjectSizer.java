package io.spillway.size;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.RandomAccess;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that an object and all it refers to take, in bounded time: of a collection or
 * an array it measures a few elements. For one thread.
 */
@Internal
public final class ObjectSizer {
  private static final int SAMPLED_ELEMENTS = 8;

  /** An array no longer than this is most often a row, whose fields are all different. */
  private static final int WHOLE_ARRAY_LENGTH = 64;

  private static final int MAX_OBJECTS = 256;
  private static final long STRING_BYTES = new ClassShape(String.class).shallowBytes;

  /** A hash, a key, a value and the next node. */
  private static final long HASH_NODE_BYTES =
      HeapLayout.objectBytes(Integer.BYTES + 3L * HeapLayout.REFERENCE_BYTES);

  /** A {@code ClassValue} would tie this class's loader to the JDK's classes. */
  private final Map<Class<?>, ClassShape> shapes = new HashMap<>();

  private final @Nullable Object[] seen = new Object[MAX_OBJECTS];
  private int seenCount;
  private boolean partial;

  public long sizeOf(@Nullable Object root) {
    partial = false;
    try {
      return visit(root);
    } catch (RuntimeException e) {
      // A value may refer to a collection that others change. An estimate must not fail the job.
      partial = true;
      return 0;
    } finally {
      Arrays.fill(seen, 0, seenCount, null);
      seenCount = 0;
    }
  }

  /** The size of a string or a byte array, and zero for anything else. */
  public static long flatBytes(@Nullable Object object) {
    if (object instanceof byte[]) {
      return HeapLayout.arrayBytes(byte.class, ((byte[]) object).length);
    }
    return object instanceof String ? stringBytes((String) object) : 0;
  }

  /** Whether objects of this class belong to the program, and not to any one value. */
  public static boolean belongsToProgram(Class<?> type) {
    return new ClassShape(type).shared;
  }

  /** Whether the last object had parts that could not be measured. */
  boolean wasPartial() {
    return partial;
  }

  private long visit(@Nullable Object object) {
    if (object == null) {
      return 0;
    } else if (object instanceof String) {
      return stringBytes((String) object);
    }
    Class<?> type = object.getClass();
    if (type.isArray()) {
      long bytes = HeapLayout.arrayBytes(type.getComponentType(), Array.getLength(object));
      return object instanceof Object[] && enter(object)
          ? bytes + arrayElements((Object[]) object)
          : bytes;
    }
    ClassShape shape = shapes.computeIfAbsent(type, ClassShape::new);
    if (shape.shared) {
      return 0;
    } else if (!shape.storedByJdk && shape.references.isEmpty()) {
      return shape.shallowBytes;
    } else if (!enter(object)) {
      return 0;
    }
    long bytes = shape.shallowBytes + (shape.storedByJdk ? jdkContents(object) : 0);
    for (Field field : shape.references) {
      try {
        bytes += visit(field.get(object));
      } catch (IllegalAccessException e) {
        throw new IllegalStateException("A field that was made accessible is not: " + field, e);
      }
    }
    return bytes;
  }

  /** False for an object that was counted before, and once enough have been counted. */
  @SuppressWarnings("ReferenceEquality")
  private boolean enter(Object object) {
    for (int i = 0; i < seenCount; i++) {
      if (seen[i] == object) {
        return false;
      }
    }
    if (seenCount == MAX_OBJECTS) {
      partial = true;
      return false;
    }
    seen[seenCount++] = object;
    return true;
  }

  private long jdkContents(Object object) {
    if (object instanceof Map) {
      Map<?, ?> map = (Map<?, ?>) object;
      return hashTableBytes(map.size()) + elements(map.entrySet());
    } else if (object instanceof Collection) {
      Collection<?> collection = (Collection<?>) object;
      long size = collection.size();
      long frame =
          object instanceof RandomAccess
              ? HeapLayout.arrayBytes(Object.class, Math.max(10, size + size / 4))
              : hashTableBytes(size);
      return frame + elements(collection);
    } else if (object instanceof CharSequence) {
      return HeapLayout.arrayBytes(byte.class, ((CharSequence) object).length());
    } else if (object instanceof BigInteger) {
      return HeapLayout.arrayBytes(int.class, ((BigInteger) object).bitLength() / 32 + 1);
    } else if (object instanceof BitSet) {
      return HeapLayout.arrayBytes(byte.class, ((BitSet) object).size() / 8);
    } else if (object instanceof ByteBuffer) {
      return HeapLayout.arrayBytes(byte.class, ((ByteBuffer) object).capacity());
    }
    String name = object.getClass().getName();
    partial |=
        !(name.startsWith("java.time.")
            || name.startsWith("java.sql.")
            || object instanceof Number);
    return 0;
  }

  private long elements(Collection<?> collection) {
    long bytes = 0;
    int sampled = 0;
    for (Iterator<?> all = collection.iterator();
        sampled < SAMPLED_ELEMENTS && hasRoom() && all.hasNext();
        sampled++) {
      Object element = all.next();
      if (element instanceof Map.Entry) {
        bytes += visit(((Map.Entry<?, ?>) element).getKey());
        element = ((Map.Entry<?, ?>) element).getValue();
      }
      bytes += visit(element);
    }
    return sampled == 0 ? 0 : bytes * collection.size() / sampled;
  }

  private long arrayElements(Object[] array) {
    int step = array.length <= WHOLE_ARRAY_LENGTH ? 1 : array.length / SAMPLED_ELEMENTS;
    long bytes = 0;
    int sampled = 0;
    for (long i = 0; i < array.length && hasRoom(); i += step, sampled++) {
      bytes += visit(array[(int) i]);
    }
    return sampled == 0 ? 0 : bytes * array.length / sampled;
  }

  private boolean hasRoom() {
    return seenCount < MAX_OBJECTS;
  }

  private static long hashTableBytes(long size) {
    return HeapLayout.arrayBytes(Object.class, Math.max(16, 2 * size)) + size * HASH_NODE_BYTES;
  }

  /** A string takes two bytes a character if any is beyond Latin-1. Two are looked at. */
  private static long stringBytes(String text) {
    int length = text.length();
    boolean wide = length > 0 && (text.charAt(0) | text.charAt(length / 2)) > 0xff;
    return STRING_BYTES + HeapLayout.arrayBytes(byte.class, wide ? 2L * length : length);
  }
}
