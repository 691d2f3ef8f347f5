package io.spillway.codec;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A list or a map of type {@code C}, or the {@link Head} of a large one. One byte tells which. */
@SuppressWarnings("unchecked")
abstract class CollectionCodec<C> extends ValueCodec<Object> {
  CollectionCodec(ValueKind kind, TypeSerializer<?> serializer, TypeSerializer<?> elements) {
    super(kind, serializer, elements);
  }

  abstract void writeWhole(C collection, DataOutputSerializer out) throws IOException;

  abstract C readWhole(DataInputDeserializer in) throws IOException;

  /** Takes the bytes that {@link #readWhole} would read. It may return the whole collection. */
  abstract Object pack(byte[] stored, Packed.Failures failures) throws IOException;

  abstract C unpackWhole(Packed packed) throws IOException;

  abstract int size(C collection);

  /** A collection of one of its elements. */
  abstract C sample(C collection);

  abstract C copyWhole(C collection);

  abstract C changeWhole(C collection, ElementChange change);

  @Override
  public final void write(Object value, DataOutputSerializer out) throws IOException {
    if (value instanceof Head) {
      ((Head) value).write(out);
      return;
    }
    out.writeByte(Head.WHOLE);
    if (isPacked(value)) {
      ((Packed) value).write(out);
    } else {
      writeWhole((C) value, out);
    }
  }

  @Override
  public final Object read(DataInputDeserializer in) throws IOException {
    Head head = Head.read(in);
    return head != null ? head : readWhole(in);
  }

  @Override
  public final Object readPacked(DataInputDeserializer in, Packed.Failures failures)
      throws IOException {
    Head head = Head.read(in);
    return head != null ? head : pack(rest(in), failures);
  }

  @Override
  public final Object unpack(Object value) throws IOException {
    return isPacked(value) ? unpackWhole((Packed) value) : value;
  }

  static byte[] rest(DataInputDeserializer in) throws IOException {
    byte[] bytes = new byte[in.available()];
    in.readFully(bytes);
    return bytes;
  }

  @Override
  public final boolean isEmpty(Object value) {
    return isPacked(value)
        ? ((Packed) value).isEmpty()
        : !(value instanceof Head) && size((C) value) == 0;
  }

  @Override
  public final boolean isMutable() {
    return true;
  }

  @Override
  public final long estimateBytes(Object value, DataOutputSerializer scratch) throws IOException {
    if (value instanceof Head || isEmpty(value)) {
      return 0;
    }
    writeWhole(sample((C) value), scratch);
    return (long) scratch.length() * size((C) value);
  }

  @Override
  public final Object copy(Object value) {
    return value instanceof Head ? value : copyWhole((C) value);
  }

  @Override
  public final @Nullable Object changeElements(Object value, ElementChange change) {
    Object changed = value instanceof Head ? value : changeWhole((C) value, change);
    return isEmpty(changed) ? null : changed;
  }

  /** A failed test for an interface would search all that the class has. */
  private static boolean isPacked(Object value) {
    return value instanceof PackedList || value instanceof PackedMap;
  }
}
