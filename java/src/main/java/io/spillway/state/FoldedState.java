package io.spillway.state;

import io.spillway.tier.Access;
import io.spillway.tier.StateTable;
import java.util.Collection;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.jspecify.annotations.Nullable;

/** State that folds its inputs into one object. */
abstract class FoldedState<K, N, I, V, O> extends SingleState<K, N, V>
    implements InternalMergingState<K, N, I, V, O> {
  FoldedState(StateTable<K, N, V> table, KeyScope<K> scope, boolean copiesValues) {
    super(table, scope, copiesValues);
  }

  @Override
  public final void add(@Nullable I input) throws Exception {
    // The result may be the input or hold a part of it, so it is the result that is copied.
    write(input == null ? null : copier.passNullable(fold(read(Access.WRITE), input)));
  }

  @Override
  public final @Nullable V getInternal() {
    return copier.passNullable(read(copier.access));
  }

  @Override
  public final void updateInternal(@Nullable V value) {
    write(copier.passNullable(value));
  }

  @Override
  public final void mergeNamespaces(N target, @Nullable Collection<N> sources) throws Exception {
    if (sources == null) {
      return;
    }
    K key = key();
    int group = scope.group();
    V merged = null;
    for (N source : sources) {
      V value = table.get(group, key, source, Access.WRITE);
      if (value != null) {
        table.remove(group, key, source);
        merged = merged == null ? value : merge(merged, value);
      }
    }
    if (merged != null) {
      V existing = table.get(group, key, target, Access.WRITE);
      table.put(group, key, target, existing == null ? merged : merge(existing, merged));
    }
  }

  /** May change and return {@code soFar}. */
  abstract V fold(@Nullable V soFar, I input) throws Exception;

  /** May change and return either argument. */
  abstract V merge(V first, V second) throws Exception;
}
