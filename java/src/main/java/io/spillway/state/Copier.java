package io.spillway.state;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Applies the {@code values} option to objects of one type as they enter and leave state. */
final class Copier<T> {
  private final TypeSerializer<T> serializer;
  private final boolean copies;

  /** True if the job gets objects that state holds too, and can change them. */
  final boolean exposes;

  Copier(TypeSerializer<T> serializer, boolean copiesValues) {
    this.serializer = serializer;
    this.copies = copiesValues && !serializer.isImmutableType();
    this.exposes = !copiesValues && !serializer.isImmutableType();
  }

  boolean copies() {
    return copies;
  }

  T pass(T object) {
    return copies ? serializer.copy(object) : object;
  }

  @Nullable T passNullable(@Nullable T object) {
    return object == null ? null : pass(object);
  }
}
