package io.spillway.state;

import io.spillway.table.StateTable;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.runtime.state.internal.InternalReducingState;
import org.jspecify.annotations.Nullable;

/** {@code ReducingState} over a {@link StateTable}. */
final class SpillableReducingState<K, N, V> extends FoldedState<K, N, V, V, V>
    implements InternalReducingState<K, N, V> {
  private final ReduceFunction<V> function;

  SpillableReducingState(StateTable<V> table, StateContext context, ReduceFunction<V> function) {
    super(table, context);
    this.function = function;
  }

  @Override
  public @Nullable V get() {
    return getInternal();
  }

  @Override
  @Nullable V fold(@Nullable V soFar, @Nullable V input) throws Exception {
    return soFar == null ? input : function.reduce(soFar, input);
  }

  @Override
  V merge(V first, V second) throws Exception {
    return function.reduce(first, second);
  }
}
