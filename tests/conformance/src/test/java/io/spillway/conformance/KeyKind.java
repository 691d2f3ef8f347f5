package io.spillway.conformance;

import static io.spillway.conformance.KeyKind.Trait.CHANGES_FORM;
import static io.spillway.conformance.KeyKind.Trait.IMMUTABLE;
import static io.spillway.conformance.KeyKind.Trait.NO_EQUALS;
import static io.spillway.conformance.KeyKind.Trait.NO_HASH;
import static io.spillway.conformance.KeyKind.Trait.VARIES_IN_BYTES;

import io.spillway.conformance.KeyPojos.Bare;
import io.spillway.conformance.KeyPojos.HashOnly;
import io.spillway.conformance.KeyPojos.Partial;
import io.spillway.conformance.KeyPojos.Whole;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;

/** The types of a drawn job's stream keys, namespaces and map keys. Keys are numbered from 0. */
enum KeyKind {
  // The sign puts the order of the bytes at odds with that of the numbers.
  LONG(Types.LONG, () -> 0L, (key, id, twin) -> id % 2 == 0 ? id : -id, Math::abs, IMMUTABLE),
  STRING(Types.STRING, () -> "", (key, id, twin) -> "" + id, Long::parseLong, IMMUTABLE),
  TUPLE(
      Types.<Tuple2<Long, String>>TUPLE(Types.LONG, Types.STRING),
      Tuple2::new,
      (key, id, twin) -> fill(key, id, tag(id)),
      key -> key.f0),
  POJO(
      Types.POJO(Whole.class),
      Whole::new,
      (key, id, twin) -> {
        key.id = id;
        key.tag = tag(id);
        return key;
      },
      key -> key.id),
  POJO_WITH_PARTIAL_EQUALS(
      Types.POJO(Partial.class),
      Partial::new,
      (key, id, twin) -> {
        key.id = id;
        key.lastSeen = twin ? 2 : 1;
        return key;
      },
      key -> key.id,
      VARIES_IN_BYTES),
  POJO_WITH_HASH_ONLY(
      Types.POJO(HashOnly.class), HashOnly::new, KeyKind::fillArray, key -> key.id[0], NO_EQUALS),
  POJO_WITHOUT_EQUALS(
      Types.POJO(Bare.class),
      Bare::new,
      (key, id, twin) -> {
        key.id = id;
        key.tag = tag(id);
        return key;
      },
      key -> key.id,
      NO_EQUALS,
      NO_HASH),
  ROW_BY_POSITION(
      Types.ROW(Types.LONG, Types.STRING),
      () -> Row.withPositions(2),
      (key, id, twin) -> {
        key.setField(0, id);
        key.setField(1, tag(id));
        return key;
      },
      key -> key.<Long>getFieldAs(0)),
  ROW_BY_NAME(
      Types.ROW_NAMED(new String[] {"id", "tag"}, Types.LONG, Types.STRING),
      Row::withNames,
      (key, id, twin) -> {
        key.setField("id", id);
        key.setField("tag", tag(id));
        return key;
      },
      key -> key.<Long>getFieldAs("id"),
      CHANGES_FORM),
  GENERIC_ROW_DATA(
      rowData(),
      () -> new GenericRowData(2),
      (key, id, twin) -> fillRow(key, id),
      key -> key.getLong(0),
      CHANGES_FORM),
  BINARY_ROW_DATA(
      rowData(),
      () -> new BinaryRowData(2),
      (key, id, twin) -> fillRow(key, id),
      key -> key.getLong(0)),
  ROW_DATA_IN_EITHER_FORM(
      rowData(),
      () -> new GenericRowData(2),
      (key, id, twin) -> fillRow(twin ? new BinaryRowData(2) : key, id),
      key -> key.getLong(0),
      NO_EQUALS,
      NO_HASH),
  ARRAY_IN_TUPLE(
      Types.<Tuple2<String, byte[]>>TUPLE(Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE)),
      () -> Tuple2.of("", new byte[Long.BYTES]),
      (key, id, twin) -> fill(key, tag(id), fillBytes(key.f1, id, twin)),
      key -> ByteBuffer.wrap(key.f1).getLong(),
      NO_EQUALS,
      NO_HASH),
  ARRAY_UNDER_KRYO(
      Types.GENERIC(byte[].class),
      () -> new byte[Long.BYTES],
      KeyKind::fillBytes,
      key -> ByteBuffer.wrap(key).getLong(),
      NO_EQUALS,
      NO_HASH),
  ARRAY_IN_OBJECT_UNDER_KRYO(
      Types.GENERIC(HashOnly.class),
      HashOnly::new,
      KeyKind::fillArray,
      key -> key.id[0],
      NO_EQUALS),
  /** Its strings come back as Avro's own Utf8. */
  AVRO(
      new GenericRecordAvroTypeInfo(Avro.SCHEMA),
      () -> new GenericData.Record(Avro.SCHEMA),
      (GenericRecord key, long id, boolean twin) -> {
        key.put("id", id);
        key.put("tag", tag(id));
        return key;
      },
      key -> (Long) key.get("id"),
      CHANGES_FORM),
  BIG_INTEGER(
      Types.<Tuple2<Long, BigInteger>>TUPLE(Types.LONG, Types.BIG_INT),
      Tuple2::new,
      (key, id, twin) -> fill(key, id, twin ? new BigInteger("1") : BigInteger.ONE),
      key -> key.f0,
      VARIES_IN_BYTES),
  BIG_DECIMAL(
      Types.<Tuple2<Long, BigDecimal>>TUPLE(Types.LONG, Types.BIG_DEC),
      Tuple2::new,
      (key, id, twin) ->
          fill(key, id, twin ? new BigDecimal(new BigInteger("10")) : BigDecimal.TEN),
      key -> key.f0,
      VARIES_IN_BYTES);

  private final TypeInformation<Object> type;
  private final Supplier<?> blank;
  private final Filler<Object> filler;
  private final ToLongFunction<Object> number;
  private final Set<Trait> traits;

  @SuppressWarnings("unchecked")
  <T> KeyKind(
      TypeInformation<T> type,
      Supplier<T> blank,
      Filler<T> filler,
      ToLongFunction<T> number,
      Trait... traits) {
    this.type = (TypeInformation<Object>) type;
    this.blank = blank;
    this.filler = (Filler<Object>) filler;
    this.number = (ToLongFunction<Object>) number;
    this.traits = Set.of(traits);
  }

  boolean is(Trait trait) {
    return traits.contains(trait);
  }

  TypeSerializer<Object> newSerializer() {
    return type.createSerializer(new SerializerConfigImpl());
  }

  Object blank() {
    return blank.get();
  }

  /**
   * Fills {@code key} in place if it can. Some kinds have a twin: the same key in another guise.
   */
  Object refill(Object key, int id, boolean twin) {
    return filler.fill(key, id, twin);
  }

  int number(Object key) {
    return (int) number.applyAsLong(key);
  }

  private static String tag(long id) {
    return "t\u00e4g".repeat((int) (id % 4));
  }

  private static TypeInformation<RowData> rowData() {
    return InternalTypeInfo.ofFields(new BigIntType(), VarCharType.STRING_TYPE);
  }

  private static <A, B> Tuple2<A, B> fill(Tuple2<A, B> key, A first, B second) {
    key.setFields(first, second);
    return key;
  }

  private static HashOnly fillArray(HashOnly key, long id, boolean twin) {
    key.id[0] = (int) id;
    return key;
  }

  private static byte[] fillBytes(byte[] key, long id, boolean twin) {
    return ByteBuffer.wrap(key).putLong(id).array();
  }

  private static RowData fillRow(RowData key, long id) {
    StringData tag = StringData.fromString(tag(id));
    if (key instanceof GenericRowData) {
      ((GenericRowData) key).setField(0, id);
      ((GenericRowData) key).setField(1, tag);
    } else {
      BinaryRowWriter writer = new BinaryRowWriter((BinaryRowData) key);
      writer.writeLong(0, id);
      writer.writeString(1, tag);
      writer.complete();
    }
    return key;
  }

  /** What limits the jobs that are right with a kind of key. */
  enum Trait {
    IMMUTABLE,
    /** Keys with the same bytes need not be equal. */
    NO_EQUALS,
    /** Nor need they have the same hash, so they would not find their key group. */
    NO_HASH,
    /** A key that is read from its bytes may not equal the original, or hash like it. */
    CHANGES_FORM,
    /** A key equals its twin, but their bytes differ. */
    VARIES_IN_BYTES
  }

  private interface Filler<T> {
    T fill(T key, long id, boolean twin);
  }

  private static final class Avro {
    static final Schema SCHEMA =
        SchemaBuilder.record("Key").fields().requiredLong("id").requiredString("tag").endRecord();
  }
}
