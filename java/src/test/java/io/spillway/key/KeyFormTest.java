package io.spillway.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.config.Semantics;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.ExternalSerializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class KeyFormTest {
  /** A serializer, two keys that have the same bytes, and a third key. */
  static Stream<Arguments> sameBytes() {
    RowDataSerializer rows = new RowDataSerializer(new BigIntType());
    Row named = Row.withNames();
    named.setField("id", 1L);
    return Stream.of(
        Arguments.of(
            serializerOf(Types.GENERIC(byte[].class)),
            new byte[] {1},
            new byte[] {1},
            new byte[] {2}),
        Arguments.of(
            serializerOf(Types.TUPLE(Types.LONG, Types.PRIMITIVE_ARRAY(Types.INT))),
            Tuple2.of(1L, new int[] {1}),
            Tuple2.of(1L, new int[] {1}),
            Tuple2.of(1L, new int[] {2})),
        Arguments.of(
            serializerOf(Types.ROW_NAMED(new String[] {"id"}, Types.LONG)),
            named,
            Row.of(1L),
            Row.of(2L)),
        Arguments.of(
            rows,
            GenericRowData.of(1L),
            rows.toBinaryRow(GenericRowData.of(1L)).copy(),
            GenericRowData.of(2L)),
        Arguments.of(
            ExternalSerializer.of(DataTypes.STRING(), true),
            StringData.fromString("a"),
            StringData.fromBytes(new byte[] {'a'}),
            StringData.fromString("b")),
        Arguments.of(
            serializerOf(Types.POJO(WithoutHashCode.class)),
            new WithoutHashCode(1),
            new WithoutHashCode(1),
            new WithoutHashCode(2)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("sameBytes")
  void keysWithTheSameBytesAreTheSameBeforeAndAfterASpill(
      TypeSerializer<Object> serializer, Object key, Object same, Object other) throws IOException {
    for (Semantics semantics : Semantics.values()) {
      KeyForm<Object> form = new KeyForm<>(serializer, semantics);
      Object normal = form.toNormal(key);
      Object read = form.duplicate().read(new DataInputDeserializer(form.bytesOf(normal)));
      assertThat(form.toNormal(same)).isEqualTo(normal).hasSameHashCodeAs(normal);
      assertThat(read).isEqualTo(normal).hasSameHashCodeAs(normal);
      assertThat(form.toNormal(other)).isNotEqualTo(normal);
    }
  }

  @Test
  void equalKeysWithOtherBytesAreTheSameOnlyAsOnHashmap() throws IOException {
    KeyForm<BigInteger> hashmap = new KeyForm<>(serializerOf(Types.BIG_INT), Semantics.HASHMAP);
    KeyForm<BigInteger> rocksDb = new KeyForm<>(serializerOf(Types.BIG_INT), Semantics.ROCKSDB);
    Object constant = hashmap.toNormal(BigInteger.ONE);
    Object parsed = hashmap.toNormal(new BigInteger("1"));

    assertThat(hashmap.bytesOf(parsed)).isNotEqualTo(hashmap.bytesOf(constant));
    assertThat(parsed).isEqualTo(constant).hasSameHashCodeAs(constant);
    assertThat(rocksDb.toNormal(new BigInteger("1")))
        .isNotEqualTo(rocksDb.toNormal(BigInteger.ONE));
  }

  @Test
  void theJobCannotReachANormalFormThroughAKeyThatItGaveOrGot() throws IOException {
    for (TypeInformation<?> second : Arrays.asList(Types.STRING, Types.GENERIC(String.class))) {
      KeyForm<Tuple2<Long, String>> form =
          new KeyForm<>(
              serializerOf(Types.<Tuple2<Long, String>>TUPLE(Types.LONG, second)),
              Semantics.HASHMAP);
      Tuple2<Long, String> given = Tuple2.of(1L, "a");
      Object normal = form.toNormal(given);
      given.f0++;
      form.fromNormal(normal, true).f0++;
      assertThat(form.fromNormal(normal, true)).isEqualTo(Tuple2.of(1L, "a"));
    }
  }

  @Test
  void binaryRowsAreTheirOwnNormalForm() throws IOException {
    RowDataSerializer rows = new RowDataSerializer(new BigIntType());
    KeyForm<RowData> form = new KeyForm<>(rows, Semantics.HASHMAP);
    form.toNormal(GenericRowData.of(2L));
    RowData binary = rows.toBinaryRow(GenericRowData.of(1L)).copy();

    assertThat(form.toNormal(binary)).isSameAs(binary);
    assertThat(form.copy(binary)).isNotSameAs(binary).isEqualTo(binary);
  }

  private static <T> TypeSerializer<T> serializerOf(TypeInformation<T> type) {
    return type.createSerializer(new SerializerConfigImpl());
  }

  /** A common slip, which RocksDB forgives. */
  @SuppressWarnings("checkstyle:EqualsHashCode")
  public static final class WithoutHashCode {
    public long id;

    public WithoutHashCode() {}

    WithoutHashCode(long id) {
      this.id = id;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof WithoutHashCode && id == ((WithoutHashCode) other).id;
    }
  }
}
