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
import java.util.List;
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

  private static final int MAX_SAMPLED_OBJECTS = 256;

  /**
   * So many objects are counted once however often they are met, and so is any on the way down to
   * another.
   */
  private static final int REMEMBERED_OBJECTS = 64;

  private static final int MAX_DEPTH = 192;

  /** It bounds the pause for a whole walk. */
  private static final long MAX_CREDIT = 1 << 20;

  private static final long STRING_BYTES = new ClassShape(String.class).shallowBytes;

  /** A hash, a key, a value and the next node. */
  private static final long HASH_NODE_BYTES =
      HeapLayout.objectBytes(Integer.BYTES + 3L * HeapLayout.REFERENCE_BYTES);

  /** A {@code ClassValue} would tie this class's loader to the JDK's classes. */
  private final Map<Class<?>, ClassShape> shapes = new HashMap<>();

  private final @Nullable Object[] seen = new Object[REMEMBERED_OBJECTS + MAX_DEPTH];
  private int seenCount;
  private boolean partial;
  private long largestArrayBytes;

  /** What this walk may still enter, and whether it takes all elements. */
  private long objectsLeft;

  private boolean takesAll;

  /** What this walk has met, and about what it has passed over. */
  private long met;

  private long skipped;

  /** How many objects whole walks may still meet. */
  private long credit;

  /** From a sample of the elements. */
  public long sizeOf(@Nullable Object root) {
    return walk(root, MAX_SAMPLED_OBJECTS, false);
  }

  /** Allows {@link #sizeOfAll} so many more objects. */
  public void grant(long objects) {
    credit = Math.min(credit + objects, MAX_CREDIT);
  }

  /** Whether {@link #sizeOfAll} may be called. */
  boolean hasCredit() {
    return credit > 0;
  }

  /** From all elements, if that much has been {@linkplain #grant granted}. */
  long sizeOfAll(Object root) {
    long bytes = sizeOf(root);
    credit -= met;
    if (wasSampled() && met + skipped <= credit) {
      bytes = walk(root, credit, true);
      credit -= met;
    }
    return bytes;
  }

  /** Whether the last walk has left elements out, any of which may be large. */
  boolean wasSampled() {
    return skipped > 0;
  }

  private long walk(@Nullable Object root, long maxObjects, boolean all) {
    partial = false;
    largestArrayBytes = 0;
    objectsLeft = maxObjects;
    takesAll = all;
    met = 0;
    skipped = 0;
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

  /** Of those that the last walk has met. */
  long largestArrayBytes() {
    return largestArrayBytes;
  }

  private long noteArray(long bytes) {
    largestArrayBytes = Math.max(largestArrayBytes, bytes);
    return bytes;
  }

  private long visit(@Nullable Object object) {
    if (object == null) {
      return 0;
    }
    met++;
    if (object instanceof String) {
      return noteArray(stringBytes((String) object));
    }
    Class<?> type = object.getClass();
    if (type.isArray()) {
      long bytes =
          noteArray(HeapLayout.arrayBytes(type.getComponentType(), Array.getLength(object)));
      return object instanceof Object[] && enter(object)
          ? leave(bytes + arrayElements((Object[]) object))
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
    return leave(bytes);
  }

  /** False for an object that was counted before, and once enough have been counted. */
  @SuppressWarnings("ReferenceEquality")
  private boolean enter(Object object) {
    for (int i = 0; i < seenCount; i++) {
      if (seen[i] == object) {
        return false;
      }
    }
    if (objectsLeft == 0 || seenCount == seen.length) {
      partial = true;
      skipped++;
      return false;
    }
    objectsLeft--;
    seen[seenCount++] = object;
    return true;
  }

  /** Follows the contents of an object that has been entered. */
  private long leave(long bytes) {
    if (seenCount > REMEMBERED_OBJECTS) {
      seen[--seenCount] = null;
    }
    return bytes;
  }

  private long jdkContents(Object object) {
    if (object instanceof Map) {
      Map<?, ?> map = (Map<?, ?>) object;
      return hashed(map, map.entrySet());
    } else if (object instanceof Collection && object instanceof RandomAccess) {
      Collection<?> list = (Collection<?>) object;
      long size = list.size();
      return withTable(Capacities.of(list, Math.max(10, size + size / 4)), elements(list));
    } else if (object instanceof Collection) {
      return hashed(object, (Collection<?>) object);
    }
    return noteArray(jdkArrayBytes(object));
  }

  private long jdkArrayBytes(Object object) {
    if (object instanceof StringBuilder) {
      return HeapLayout.arrayBytes(byte.class, ((StringBuilder) object).capacity());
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
    if (collection instanceof List && collection instanceof RandomAccess) {
      return spreadOver((List<?>) collection, SAMPLED_ELEMENTS);
    }
    long bytes = 0;
    long before = met + skipped;
    int sampled = 0;
    for (Iterator<?> all = collection.iterator();
        (takesAll || sampled < SAMPLED_ELEMENTS) && objectsLeft > 0 && all.hasNext();
        sampled++) {
      Object element = all.next();
      if (element instanceof Map.Entry) {
        bytes += visit(((Map.Entry<?, ?>) element).getKey());
        element = ((Map.Entry<?, ?>) element).getValue();
      }
      bytes += visit(element);
    }
    return extrapolate(bytes, before, sampled, collection.size());
  }

  private long arrayElements(Object[] array) {
    return spreadOver(
        Arrays.asList(array),
        array.length <= WHOLE_ARRAY_LENGTH ? WHOLE_ARRAY_LENGTH : SAMPLED_ELEMENTS);
  }

  /** It starts from the end, so that samples of a list that grows meet every element in time. */
  private long spreadOver(List<?> elements, int samples) {
    int step = takesAll ? 1 : Math.max(1, (elements.size() + samples - 1) / samples);
    long bytes = 0;
    long before = met + skipped;
    int sampled = 0;
    for (int i = elements.size() - 1; i >= 0 && objectsLeft > 0; i -= step, sampled++) {
      bytes += visit(elements.get(i));
    }
    return extrapolate(bytes, before, sampled, elements.size());
  }

  private long extrapolate(long bytes, long objectsBefore, int sampled, int count) {
    skipped +=
        (count - sampled) * Math.max(1, (met + skipped - objectsBefore) / Math.max(1, sampled));
    return sampled == 0 ? 0 : bytes * count / sampled;
  }

  private long hashed(Object table, Collection<?> entries) {
    long size = entries.size();
    return withTable(
        Capacities.of(table, Math.max(16, 2 * size)), size * HASH_NODE_BYTES + elements(entries));
  }

  /**
   * A table that is under a third of its collection leaves the collector enough to move, so it does
   * not count as an array.
   */
  private long withTable(long capacity, long restBytes) {
    long tableBytes = HeapLayout.arrayBytes(Object.class, capacity);
    return restBytes + (2 * tableBytes < restBytes ? tableBytes : noteArray(tableBytes));
  }

  /** A string takes two bytes a character if any is beyond Latin-1. Two are looked at. */
  private static long stringBytes(String text) {
    int length = text.length();
    boolean wide = length > 0 && (text.charAt(0) | text.charAt(length / 2)) > 0xff;
    return STRING_BYTES + HeapLayout.arrayBytes(byte.class, wide ? 2L * length : length);
  }
}
