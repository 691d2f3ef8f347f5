package io.spillway.state;

import io.spillway.tier.StateTable;
import org.apache.flink.api.common.state.StateDescriptor;
import org.jspecify.annotations.Nullable;

/** State that folds its inputs into one object. */
abstract class FoldedState<K, N, I, V, O> extends MergingState<K, N, I, V, O> {
  private final Copier<V> copier;

  FoldedState(
      StateDescriptor.Type type,
      StateTable<K, N, V> table,
      KeyScope<K> scope,
      boolean copiesValues) {
    super(type, table, scope);
    copier = new Copier<>(table.values.serializer, copiesValues);
  }

  @Override
  public final void add(@Nullable I input) throws Exception {
    // The result may be the input or hold a part of it, so it is the result that is copied.
    write(input == null ? null : copier.passNullable(fold(read(true), input)));
  }

  @Override
  public final @Nullable V getInternal() {
    return copier.passNullable(read(copier.exposes));
  }

  @Override
  public final void updateInternal(@Nullable V value) {
    write(copier.passNullable(value));
  }

  /** May change and return {@code soFar}. */
  abstract V fold(@Nullable V soFar, I input) throws Exception;
}
