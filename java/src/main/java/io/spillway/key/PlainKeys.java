package io.spillway.key;

import java.util.Arrays;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.EnumSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;

/**
 * Recognizes keys that are equal exactly when their bytes are, and so can be their own normal form.
 * This only saves work: a key that is not recognized gets the same answers.
 */
@Internal
public final class PlainKeys {
  private static final Set<Class<?>> IMMUTABLE =
      Set.of(
          String.class,
          Long.class,
          Integer.class,
          Short.class,
          Byte.class,
          Character.class,
          Boolean.class,
          Double.class,
          Float.class);

  /** Flink's table classes are optional, so names must do. */
  private static final Set<String> BINARY =
      Set.of(
          "org.apache.flink.table.data.binary.BinaryRowData",
          "org.apache.flink.table.data.binary.BinaryStringData");

  private PlainKeys() {}

  /** Whether it writes Flink's strings, numbers, enums, times or windows, which never change. */
  public static boolean allOf(TypeSerializer<?> serializer) {
    return serializer instanceof StringSerializer
        || serializer instanceof EnumSerializer
        || (serializer instanceof TypeSerializerSingleton
            && isFlinks(serializer)
            && serializer.isImmutableType()
            && serializer.getLength() >= 0);
  }

  /** Whether it writes tuples of those. A subclass of a tuple may have another {@code equals}. */
  static boolean areTuples(TypeSerializer<?> serializer) {
    if (!(serializer instanceof TupleSerializer)) {
      return false;
    }
    TupleSerializer<?> tuples = (TupleSerializer<?>) serializer;
    return tuples.getTupleClass() == Tuple.getTupleClass(tuples.getArity())
        && Arrays.stream(tuples.getFieldSerializers()).allMatch(PlainKeys::allOf);
  }

  /** Whether keys of this class are plain, provided that the serializer gives them back as such. */
  static boolean mayBe(Class<?> type, TypeSerializer<?> serializer) {
    return (isImmutable(type) || BINARY.contains(type.getName())) && isFlinks(serializer);
  }

  /** Whether it is a string or a boxed primitive. */
  public static boolean isImmutable(Class<?> type) {
    return IMMUTABLE.contains(type);
  }

  /** A job's own serializer may drop part of a string, or give it other bytes each time. */
  private static boolean isFlinks(TypeSerializer<?> serializer) {
    return serializer.getClass().getPackageName().startsWith("org.apache.flink.");
  }
}
