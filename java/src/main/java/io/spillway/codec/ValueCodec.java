package io.spillway.codec;

import io.spillway.config.Semantics;
import java.io.IOException;
import java.util.function.BiConsumer;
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
  /** The first byte of a list or a map that is one record. */
  public static final int INLINE = 0;

  public final ValueKind kind;

  /** The state's own serializer, for a whole value, list or map. */
  public final TypeSerializer<?> serializer;

  /** That of the value itself, of a list's elements or of a map's values. */
  public final TypeSerializer<Object> elementSerializer;

  @SuppressWarnings("unchecked")
  ValueCodec(ValueKind kind, TypeSerializer<?> serializer, TypeSerializer<?> elementSerializer) {
    this.elementSerializer = (TypeSerializer<Object>) elementSerializer;
    this.kind = kind;
    this.serializer = serializer;
  }

  /** The codec for the entries of a state of the given type. */
  @SuppressWarnings("unchecked")
  public static ValueCodec<Object> of(
      StateDescriptor.Type type, TypeSerializer<?> serializer, Semantics semantics) {
    switch (type) {
      case LIST:
        return (ValueCodec<Object>) (ValueCodec<?>) new ListCodec<>((ListSerializer<?>) serializer);
      case MAP:
        return (ValueCodec<Object>)
            (ValueCodec<?>) new MapCodec((MapSerializer<?, ?>) serializer, semantics);
      default:
        return new SingleCodec<>((TypeSerializer<Object>) serializer);
    }
  }

  /** The codec for the parts of a state's lists or maps in a snapshot. */
  public static ValueCodec<Object> ofParts(
      StateDescriptor.Type type, TypeSerializer<?> serializer, Semantics semantics) {
    return type == StateDescriptor.Type.MAP
        ? new ElementCodec<>((MapSerializer<?, ?>) serializer)
        : of(type, serializer, semantics);
  }

  /** A codec for another thread. */
  public abstract ValueCodec<V> duplicate();

  /** Writes a value that is not {@linkplain #isEmpty empty}. */
  public abstract void write(V value, DataOutputSerializer out) throws IOException;

  /** Reads all that {@code in} has left. */
  public abstract V read(DataInputDeserializer in) throws IOException;

  /** True for a collection without elements, which counts as no entry. */
  public boolean isEmpty(V value) {
    return false;
  }

  /** Whether a value can be changed in place. */
  public abstract boolean isMutable();

  /** Whether a value must be taken to change when the job gets hold of it. */
  public abstract boolean changesWhenExposed();

  /** About how many bytes the value would take in the store, in bounded time. */
  public long estimateBytes(V value, DataOutputSerializer scratch) throws IOException {
    write(value, scratch);
    return scratch.length();
  }

  /** A deep copy. */
  public abstract V copy(V value);

  /**
   * Passes the value, a list's elements or a map's values through {@code change}.
   *
   * @return {@code value} if all stay as they are, null if none stays, or else a shallow copy
   */
  public abstract @Nullable V changeElements(V value, ElementChange change);

  /**
   * Visits the value, a list's elements or a map's values, each after its <i>place</i>: an index or
   * a map's key.
   */
  public void forEachElement(V value, BiConsumer<Object, Object> visitor) {
    visitor.accept(0, value);
  }

  /**
   * Replaces the element in a place, if there is one. It returns the value, which it may change.
   */
  @SuppressWarnings("unchecked")
  public V replaceElement(V value, Object place, UnaryOperator<Object> replacement) {
    return (V) replacement.apply(value);
  }

  /** Gives an element's replacement, or null to drop it. */
  public interface ElementChange {
    /** A map's null value comes as {@link ElementCodec#NULL}. */
    @Nullable Object apply(Object element);
  }
}
