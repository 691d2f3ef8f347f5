package io.spillway.conformance;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.CompositeTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Passes each call through the {@link Trap}. It fails last, when it has written or read its bytes.
 *
 * @param <T> the type of the objects
 */
public final class TrappedSerializer<T> extends TypeSerializer<T> {
  static final TypeSerializer<String> STRINGS = new TrappedSerializer<>(StringSerializer.INSTANCE);

  private static final long serialVersionUID = 1L;

  private final TypeSerializer<T> inner;

  TrappedSerializer(TypeSerializer<T> inner) {
    this.inner = inner;
  }

  @Override
  public void serialize(T object, DataOutputView out) throws IOException {
    inner.serialize(object, out);
    Trap.SERIALIZERS.passWithAnything();
  }

  @Override
  public T deserialize(DataInputView in) throws IOException {
    T object = inner.deserialize(in);
    Trap.SERIALIZERS.passWithAnything();
    return object;
  }

  @Override
  public T deserialize(T reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public T copy(T object) {
    Trap.SERIALIZERS.passUnchecked();
    return inner.copy(object);
  }

  @Override
  public T copy(T object, T reuse) {
    return copy(object);
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    serialize(deserialize(in), out);
  }

  /** So that keys and namespaces are copied too. */
  @Override
  public boolean isImmutableType() {
    return false;
  }

  @Override
  public TypeSerializer<T> duplicate() {
    return new TrappedSerializer<>(inner.duplicate());
  }

  @Override
  public T createInstance() {
    return inner.createInstance();
  }

  @Override
  public int getLength() {
    return inner.getLength();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TrappedSerializer && inner.equals(((TrappedSerializer<?>) other).inner);
  }

  @Override
  public int hashCode() {
    return inner.hashCode();
  }

  @Override
  public TypeSerializerSnapshot<T> snapshotConfiguration() {
    return new Snapshot<>(this);
  }

  /**
   * Flink makes this by reflection.
   *
   * @param <T> the type of the objects
   */
  public static final class Snapshot<T>
      extends CompositeTypeSerializerSnapshot<T, TrappedSerializer<T>> {
    public Snapshot() {}

    Snapshot(TrappedSerializer<T> serializer) {
      super(serializer);
    }

    @Override
    protected int getCurrentOuterSnapshotVersion() {
      return 1;
    }

    @Override
    protected TypeSerializer<?>[] getNestedSerializers(TrappedSerializer<T> outer) {
      return new TypeSerializer<?>[] {outer.inner};
    }

    @Override
    @SuppressWarnings("unchecked")
    protected TrappedSerializer<T> createOuterSerializerWithNestedSerializers(
        TypeSerializer<?>[] nested) {
      return new TrappedSerializer<>((TypeSerializer<T>) nested[0]);
    }
  }
}
