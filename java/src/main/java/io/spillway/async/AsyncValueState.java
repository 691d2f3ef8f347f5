package io.spillway.async;

import io.spillway.bridge.Need;
import io.spillway.state.StateProbe;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.state.v2.internal.InternalValueState;

/** State V2's {@code ValueState}. */
final class AsyncValueState<K, N, V> extends AsyncState<K, N, V, InternalValueState<K, N, V>>
    implements InternalValueState<K, N, V> {
  AsyncValueState(InternalValueState<K, N, V> state, StateProbe probe, Scheduler<?> scheduler) {
    super(state, probe, scheduler);
  }

  @Override
  public StateFuture<V> asyncValue() {
    return read(Need.ENTRY, state::asyncValue);
  }

  @Override
  public StateFuture<Void> asyncUpdate(V value) {
    return write(value, () -> state.asyncUpdate(value));
  }

  @Override
  public V value() {
    return now().value();
  }

  @Override
  public void update(V value) {
    now().update(value);
  }
}
