package io.spillway.codec;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A list or a map of type {@code C}, or the {@link Head} of a large one. One byte tells which. */
@SuppressWarnings("unchecked")
abstract class CollectionCodec<C> extends ValueCodec<Object> {
  CollectionCodec(ValueKind kind, TypeSerializer<C> serializer) {
    super(kind, serializer);
  }

  abstract void writeWhole(C collection, DataOutputSerializer out) throws IOException;

  abstract C readWhole(DataInputDeserializer in) throws IOException;

  abstract int size(C collection);

  /** A collection of one of its elements. */
  abstract C sample(C collection);

  abstract C copyWhole(C collection);

  abstract C changeWhole(C collection, ElementChange change);

  @Override
  public final void write(Object value, DataOutputSerializer out) throws IOException {
    if (value instanceof Head) {
      ((Head) value).write(out);
    } else {
      out.writeByte(Head.WHOLE);
      writeWhole((C) value, out);
    }
  }

  @Override
  public final Object read(DataInputDeserializer in) throws IOException {
    Head head = Head.read(in);
    return head != null ? head : readWhole(in);
  }

  @Override
  public final boolean isEmpty(Object value) {
    return !(value instanceof Head) && size((C) value) == 0;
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
}
