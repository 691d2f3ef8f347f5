package io.spillway.codec;

import io.spillway.size.SharedByEntries;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BigDecSerializer;
import org.apache.flink.api.common.typeutils.base.BigIntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A form of map key in which two keys are equal exactly when their bytes are. */
abstract class KeyForm<K> implements SharedByEntries {
  private static final String BINARY_ROW = "org.apache.flink.table.data.binary.BinaryRowData";

  private KeyForm() {}

  /** Null for keys that are taken as they are. */
  static <K> @Nullable KeyForm<K> of(TypeSerializer<K> serializer) {
    String name = serializer.getClass().getName();
    if (name.startsWith("org.apache.flink.api.common.typeutils.base.")
        && name.endsWith("ArraySerializer")) {
      return new OfArray<>();
    }
    return Rows.isRowSerializer(serializer) ? new OfRow<>(serializer) : null;
  }

  /** Whether keys are plain values of Flink's own, whose {@code equals} can be trusted. */
  static boolean isPlain(TypeSerializer<?> serializer) {
    return serializer.isImmutableType()
        && serializer.getClass().getPackageName().equals(LongSerializer.class.getPackageName());
  }

  /** Flink writes the constants for 0, 1 and 10 more briefly than numbers that equal them. */
  static boolean hasUniqueBytes(TypeSerializer<?> serializer) {
    return isPlain(serializer)
        && !(serializer instanceof BigIntSerializer || serializer instanceof BigDecSerializer);
  }

  abstract Object toNormal(K key);

  /** Any thread may call this. */
  abstract K fromNormal(Object normal);

  private static final class OfArray<K> extends KeyForm<K> {
    @Override
    Object toNormal(K key) {
      return new ArrayKey(key);
    }

    @Override
    @SuppressWarnings("unchecked")
    K fromNormal(Object normal) {
      return (K) ((ArrayKey) normal).array;
    }
  }

  private static final class ArrayKey {
    final Object array;

    ArrayKey(Object array) {
      this.array = array;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof ArrayKey && Objects.deepEquals(array, ((ArrayKey) other).array);
    }

    @Override
    public int hashCode() {
      return Arrays.deepHashCode(new Object[] {array});
    }
  }

  /** Every kind of row deserializes to the binary one, which compares bytes. */
  private static final class OfRow<K> extends KeyForm<K> {
    private final TypeSerializer<K> serializer;
    private final DataOutputSerializer out = new DataOutputSerializer(64);

    OfRow(TypeSerializer<K> serializer) {
      this.serializer = serializer;
    }

    @Override
    Object toNormal(K key) {
      if (key == null || key.getClass().getName().equals(BINARY_ROW)) {
        return key;
      }
      try {
        out.clear();
        serializer.serialize(key, out);
        return serializer.deserialize(
            new DataInputDeserializer(out.getSharedBuffer(), 0, out.length()));
      } catch (IOException e) {
        throw new UncheckedIOException("A row could not be turned into a map key.", e);
      }
    }

    @Override
    @SuppressWarnings("unchecked")
    K fromNormal(Object normal) {
      return (K) normal;
    }
  }
}
