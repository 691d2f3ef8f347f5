package io.spillway.hot;

import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.DoubleSerializer;
import org.apache.flink.api.common.typeutils.base.FloatSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/**
 * What a state's slots hold. The void namespace takes no room, and numbers are kept unboxed: that
 * spares an object for each entry, and the collector's barrier on each write.
 */
@Internal
public final class Layout {
  private static final int OBJECT = 0;
  private static final int INT = 1;
  private static final int LONG = 2;
  private static final int DOUBLE = 3;
  private static final int FLOAT = 4;
  private static final Map<Class<?>, Integer> NUMBER_KINDS =
      Map.of(
          IntSerializer.class,
          INT,
          LongSerializer.class,
          LONG,
          DoubleSerializer.class,
          DOUBLE,
          FloatSerializer.class,
          FLOAT);

  /** For a set: an entry is its key, which also serves as its value. */
  public static final Layout KEYS_ONLY = new Layout(false, OBJECT, false);

  public final boolean namespaced;
  public final boolean unboxed;

  /** How many references a slot has. */
  final int references;

  private final int kind;

  public Layout(TypeSerializer<?> namespaces, TypeSerializer<?> values) {
    this(
        !(namespaces instanceof VoidNamespaceSerializer),
        NUMBER_KINDS.getOrDefault(values.getClass(), OBJECT),
        true);
  }

  private Layout(boolean namespaced, int kind, boolean hasValues) {
    this.namespaced = namespaced;
    this.kind = kind;
    unboxed = kind != OBJECT;
    references = 1 + (namespaced ? 1 : 0) + (hasValues && !unboxed ? 1 : 0);
  }

  long unbox(Object value) {
    switch (kind) {
      case INT:
        return (Integer) value;
      case LONG:
        return (Long) value;
      case DOUBLE:
        return Double.doubleToRawLongBits((Double) value);
      default:
        return Float.floatToRawIntBits((Float) value);
    }
  }

  Object box(long bits) {
    switch (kind) {
      case INT:
        return (int) bits;
      case LONG:
        return bits;
      case DOUBLE:
        return Double.longBitsToDouble(bits);
      default:
        return Float.intBitsToFloat((int) bits);
    }
  }
}
