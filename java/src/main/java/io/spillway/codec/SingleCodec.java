package io.spillway.codec;

import io.spillway.limits.Copies;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A value, reducing or aggregating state's one object, as its serializer writes it. */
final class SingleCodec<V> extends ValueCodec<V> {
  private final TypeSerializer<V> values;

  SingleCodec(TypeSerializer<V> values) {
    super(ValueKind.VALUE, values, values);
    this.values = values;
  }

  @Override
  public ValueCodec<V> duplicate() {
    return new SingleCodec<>(values.duplicate());
  }

  @Override
  public void write(V value, DataOutputSerializer out) throws IOException {
    values.serialize(value, out);
  }

  @Override
  public V read(DataInputDeserializer in) throws IOException {
    return values.deserialize(in);
  }

  @Override
  public boolean isMutable() {
    return !values.isImmutableType();
  }

  @Override
  public boolean changesWhenExposed() {
    return isMutable();
  }

  @Override
  public V copy(V value) {
    return Copies.of(values, value);
  }

  @Override
  @SuppressWarnings("unchecked")
  public @Nullable V changeElements(V value, ElementChange change) {
    return (V) change.apply(value);
  }
}
