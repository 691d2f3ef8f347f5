package io.spillway.state;

import io.spillway.tier.Access;
import io.spillway.tier.Guard;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Applies the {@code values} option to objects of one type as they enter and leave state. */
final class Copier<T> {
  private final TypeSerializer<T> serializer;
  private final boolean copies;
  private final Guard guard;

  /** How to read what the job is about to get. */
  final Access access;

  Copier(TypeSerializer<T> serializer, boolean copiesValues, Guard guard) {
    this.guard = guard;
    this.serializer = serializer;
    this.copies = copiesValues && !serializer.isImmutableType();
    this.access = copiesValues || serializer.isImmutableType() ? Access.READ : Access.EXPOSE;
  }

  T pass(T object) {
    return copies ? guard.copy(serializer, object) : object;
  }

  @Nullable T passNullable(@Nullable T object) {
    return object == null ? null : pass(object);
  }
}
