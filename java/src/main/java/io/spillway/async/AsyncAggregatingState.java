package io.spillway.async;

import io.spillway.bridge.Need;
import io.spillway.state.StateProbe;
import java.util.Collection;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.state.v2.internal.InternalAggregatingState;

/** State V2's {@code AggregatingState}. */
class AsyncAggregatingState<K, N, I, A, O>
    extends AsyncState<K, N, A, InternalAggregatingState<K, N, I, A, O>>
    implements InternalAggregatingState<K, N, I, A, O> {
  AsyncAggregatingState(
      InternalAggregatingState<K, N, I, A, O> state, StateProbe probe, Scheduler<?> scheduler) {
    super(state, probe, scheduler);
  }

  @Override
  public StateFuture<O> asyncGet() {
    return read(Need.ENTRY, state::asyncGet);
  }

  @Override
  public StateFuture<A> asyncGetInternal() {
    return read(Need.ENTRY, state::asyncGetInternal);
  }

  /** The input of a window is the record, which its operator leaves alone. */
  @Override
  public StateFuture<Void> asyncAdd(I input) {
    return call(Need.ENTRY, null, isWindowed() ? null : input, () -> state.asyncAdd(input));
  }

  @Override
  public StateFuture<Void> asyncUpdateInternal(A value) {
    return write(value, () -> state.asyncUpdateInternal(value));
  }

  @Override
  public O get() {
    return now().get();
  }

  @Override
  public A getInternal() {
    return now().getInternal();
  }

  @Override
  public void add(I input) {
    now().add(input);
  }

  @Override
  public void updateInternal(A value) {
    now().updateInternal(value);
  }

  @Override
  public StateFuture<Void> asyncMergeNamespaces(N target, Collection<N> sources) {
    return now().asyncMergeNamespaces(target, sources);
  }

  @Override
  public void mergeNamespaces(N target, Collection<N> sources) {
    now().mergeNamespaces(target, sources);
  }
}
