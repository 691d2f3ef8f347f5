package io.spillway.codec;

import java.io.IOException;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A value, reducing or aggregating state's one object, as its serializer writes it. */
final class SingleCodec<V> extends ValueCodec<V> {
  SingleCodec(TypeSerializer<V> serializer) {
    super(serializer);
  }

  @Override
  public ValueCodec<V> duplicate() {
    return new SingleCodec<>(serializer.duplicate());
  }

  @Override
  public void write(V value, DataOutputSerializer out) throws IOException {
    serializer.serialize(value, out);
  }

  @Override
  public V read(DataInputDeserializer in) throws IOException {
    return serializer.deserialize(in);
  }

  @Override
  public long estimateBytes(V value, DataOutputSerializer scratch) throws IOException {
    write(value, scratch);
    return scratch.length();
  }

  @Override
  public boolean isEmpty(V value) {
    return false;
  }

  @Override
  public boolean isCollection() {
    return false;
  }

  @Override
  public @Nullable V retainElements(V value, Predicate<Object> keep) {
    return keep.test(value) ? value : null;
  }

  @Override
  @SuppressWarnings("unchecked")
  public V replaceElements(V value, UnaryOperator<Object> replacement) {
    return (V) replacement.apply(value);
  }
}
