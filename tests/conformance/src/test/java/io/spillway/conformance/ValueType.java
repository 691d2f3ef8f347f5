package io.spillway.conformance;

import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.DoubleSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;

/** A type of value, with ways to make a random one and to change one. */
final class ValueType<T> {
  private static final double[] ODD_DOUBLES = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY};

  // Shifts make small numbers and zero common, since a backend may use them as markers.
  static final ValueType<Integer> INTEGER =
      new ValueType<>(
          IntSerializer.INSTANCE, r -> r.nextInt() >> r.nextInt(32), (value, by) -> value + by);
  static final ValueType<Long> LONG =
      new ValueType<>(
          LongSerializer.INSTANCE, r -> r.nextLong() >> r.nextInt(64), (value, by) -> value - by);
  static final ValueType<Double> DOUBLE =
      new ValueType<>(
          DoubleSerializer.INSTANCE,
          r -> r.nextInt(4) == 0 ? ODD_DOUBLES[r.nextInt(ODD_DOUBLES.length)] : r.nextDouble(),
          (value, by) -> value * by);
  static final ValueType<String> STRING =
      new ValueType<>(
          StringSerializer.INSTANCE,
          r -> text(r, r.nextInt(1 << r.nextInt(9))),
          (value, by) -> value + by);
  static final ValueType<Account> ACCOUNT =
      new ValueType<>(
          Account.SERIALIZER,
          r -> new Account(text(r, r.nextInt(20)), r.nextInt()),
          Account::deposit);

  /** A few of these make a collection large once it has spilled. */
  static final ValueType<String> BULKY_STRING =
      new ValueType<>(StringSerializer.INSTANCE, ValueType::bulk, (value, by) -> value + by);

  static final ValueType<Account> BULKY_ACCOUNT =
      new ValueType<>(Account.SERIALIZER, r -> new Account(bulk(r), r.nextInt()), Account::deposit);

  final TypeSerializer<T> serializer;
  private final Function<SplittableRandom, T> maker;
  private final BiFunction<T, Integer, T> changer;

  private ValueType(
      TypeSerializer<T> serializer,
      Function<SplittableRandom, T> maker,
      BiFunction<T, Integer, T> changer) {
    this.serializer = serializer;
    this.maker = maker;
    this.changer = changer;
  }

  /** Text that serializes to one to three bytes a character, and holds Flink's list delimiter. */
  static String text(SplittableRandom random, int length) {
    String alphabet = "abcdefghijklm,\0\u00e9\u4e2d";
    char[] characters = new char[length];
    for (int i = 0; i < length; i++) {
      characters[i] = alphabet.charAt(random.nextInt(alphabet.length()));
    }
    return new String(characters);
  }

  private static String bulk(SplittableRandom random) {
    return text(random, 5) + "x".repeat(random.nextInt(1 << random.nextInt(10, 15)));
  }

  /** The same with a {@link TrappedSerializer}, and with values that pass through {@code mark}. */
  ValueType<T> trapped(UnaryOperator<T> mark) {
    return new ValueType<>(new TrappedSerializer<>(serializer), maker.andThen(mark), changer);
  }

  T make(SplittableRandom random) {
    return maker.apply(random);
  }

  /** Returns the changed value, which for a mutable type is the same object. */
  T change(T value, int by) {
    return changer.apply(value, by);
  }
}
