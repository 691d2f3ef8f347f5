package io.spillway.codec;

import java.io.IOException;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** The bytes of an entry's value in the store. For one thread. */
@Internal
public abstract class ValueCodec<V> {
  /** The state's own serializer, for a whole value, list or map. */
  public final TypeSerializer<V> serializer;

  ValueCodec(TypeSerializer<V> serializer) {
    this.serializer = serializer;
  }

  /** The codec for a state of the given type. */
  @SuppressWarnings("unchecked")
  public static <V> ValueCodec<V> of(StateDescriptor.Type type, TypeSerializer<V> serializer) {
    switch (type) {
      case LIST:
        return (ValueCodec<V>) new ListCodec<>((ListSerializer<?>) serializer);
      case MAP:
        return (ValueCodec<V>) new MapCodec<>((MapSerializer<?, ?>) serializer);
      default:
        return new SingleCodec<>(serializer);
    }
  }

  /** A codec for another thread. */
  public abstract ValueCodec<V> duplicate();

  /** Writes a value that is not {@linkplain #isEmpty empty}. */
  public abstract void write(V value, DataOutputSerializer out) throws IOException;

  /** Reads all that {@code in} has left. */
  public abstract V read(DataInputDeserializer in) throws IOException;

  /** True for a collection without elements, which counts as no entry. */
  public abstract boolean isEmpty(V value);

  public abstract boolean isCollection();

  /** About how many bytes the value would take in the store, in bounded time. */
  public abstract long estimateBytes(V value, DataOutputSerializer scratch) throws IOException;

  /** An empty list or map. */
  public V newInstance() {
    return serializer.createInstance();
  }

  /** A deep copy. */
  public V copy(V value) {
    return serializer.copy(value);
  }

  /**
   * Keeps the value, a list's elements or a map's entries if {@code keep} says so.
   *
   * @return {@code value} if that is all of it, null if it is nothing, or else a shallow copy
   */
  public abstract @Nullable V retainElements(V value, Predicate<Object> keep);

  /**
   * Replaces the value, a list's elements or a map's values, unless null. It may change {@code
   * value}.
   */
  public abstract V replaceElements(V value, UnaryOperator<Object> replacement);
}
