package io.spillway.hot;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.DoubleSerializer;
import org.apache.flink.api.common.typeutils.base.FloatSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;

/** How a slot holds a key or a value: as an object, or as the bits of one type of number. */
enum Form {
  OBJECT,
  INT,
  LONG,
  DOUBLE,
  FLOAT;

  /** Only whole numbers are equal exactly when their bits are. */
  static Form ofKeys(TypeSerializer<?> serializer) {
    if (serializer instanceof LongSerializer) {
      return LONG;
    }
    return serializer instanceof IntSerializer ? INT : OBJECT;
  }

  static Form ofValues(TypeSerializer<?> serializer) {
    if (serializer instanceof DoubleSerializer) {
      return DOUBLE;
    }
    return serializer instanceof FloatSerializer ? FLOAT : ofKeys(serializer);
  }

  long unbox(Object number) {
    if (this == LONG) {
      return (Long) number;
    } else if (this == INT) {
      return (Integer) number;
    } else if (this == DOUBLE) {
      return Double.doubleToRawLongBits((Double) number);
    }
    return Float.floatToRawIntBits((Float) number);
  }

  Object box(long bits) {
    if (this == LONG) {
      return bits;
    } else if (this == INT) {
      return (int) bits;
    } else if (this == DOUBLE) {
      return Double.longBitsToDouble(bits);
    }
    return Float.intBitsToFloat((int) bits);
  }
}
