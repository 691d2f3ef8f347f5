package io.spillway.conformance;

import java.util.function.IntFunction;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;

/** The keys of a test, numbered from 0. Each call makes a new object, as a key selector does. */
enum KeyType {
  /** Variable length: with text namespaces, Flink's format must record where each part ends. */
  TEXT(
      StringSerializer.INSTANCE, number -> number == 0 ? "" : "\u00e9".repeat(number % 3) + number),
  /** Fixed length, of either sign. */
  LONG(LongSerializer.INSTANCE, number -> number * 0x9E3779B97F4A7C15L),
  /** Mutable, of two fields. */
  TUPLE(
      Types.TUPLE(Types.INT, Types.STRING).createSerializer(new SerializerConfigImpl()),
      number -> Tuple2.of(number % 7, "k" + number / 7)),

  /** For the tests of faults. */
  TRAPPED(TrappedSerializer.STRINGS, number -> Traces.SECRET + number);

  final TypeSerializer<Object> serializer;
  private final IntFunction<Object> keys;

  @SuppressWarnings("unchecked")
  KeyType(TypeSerializer<?> serializer, IntFunction<Object> keys) {
    this.serializer = (TypeSerializer<Object>) serializer;
    this.keys = keys;
  }

  Object key(int number) {
    return keys.apply(number);
  }
}
