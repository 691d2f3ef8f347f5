package io.spillway.state;

import io.spillway.table.StateTable;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;
import org.jspecify.annotations.Nullable;

/** {@code AggregatingState} over a {@link StateTable}. */
final class SpillableAggregatingState<K, N, I, A, O> extends FoldedState<K, N, I, A, O>
    implements InternalAggregatingState<K, N, I, A, O> {
  private final AggregateFunction<I, A, O> function;

  SpillableAggregatingState(
      StateTable<A> table, StateContext context, AggregateFunction<I, A, O> function) {
    super(table, context);
    this.function = function;
  }

  @Override
  public @Nullable O get() {
    A accumulator = getInternal();
    return accumulator == null ? null : function.getResult(accumulator);
  }

  @Override
  A fold(@Nullable A soFar, @Nullable I input) {
    return function.add(input, soFar == null ? function.createAccumulator() : soFar);
  }

  @Override
  A merge(A first, A second) {
    return function.merge(first, second);
  }
}
