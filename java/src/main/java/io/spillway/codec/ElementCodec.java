package io.spillway.codec;

import static java.util.Objects.requireNonNull;

import io.spillway.limits.Copies;
import io.spillway.size.SharedByEntries;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * One value of a map, as in Flink's canonical format: a byte that says whether it is null, then its
 * bytes.
 */
@Internal
public final class ElementCodec<V> extends ValueCodec<Object> {
  /** Stands for a null value, which no table can hold. */
  public static final Object NULL = new SharedByEntries() {};

  private final MapSerializer<?, V> maps;
  private final TypeSerializer<V> values;

  ElementCodec(MapSerializer<?, V> maps) {
    super(ValueKind.ELEMENT, maps, maps.getValueSerializer());
    this.maps = maps;
    this.values = maps.getValueSerializer();
  }

  public static Object mask(@Nullable Object value) {
    return value == null ? NULL : value;
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <T> @Nullable T unmask(@Nullable Object element) {
    return element == NULL ? null : (T) element;
  }

  @Override
  public ValueCodec<Object> duplicate() {
    return new ElementCodec<>(new MapSerializer<>(maps.getKeySerializer(), values.duplicate()));
  }

  @Override
  public void write(Object element, DataOutputSerializer out) throws IOException {
    out.writeBoolean(element == NULL);
    if (element != NULL) {
      values.serialize(unmask(element), out);
    }
  }

  @Override
  public Object read(DataInputDeserializer in) throws IOException {
    return in.readBoolean() ? NULL : mask(values.deserialize(in));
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
  public Object copy(Object element) {
    return element == NULL ? NULL : Copies.of(values, requireNonNull(unmask(element)));
  }

  @Override
  public @Nullable Object changeElements(Object element, ElementChange change) {
    return change.apply(element);
  }
}
