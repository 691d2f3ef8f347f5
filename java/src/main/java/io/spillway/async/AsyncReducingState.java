package io.spillway.async;

import io.spillway.state.StateProbe;
import org.apache.flink.runtime.state.v2.internal.InternalReducingState;

/** State V2's {@code ReducingState}. */
final class AsyncReducingState<K, N, V> extends AsyncAggregatingState<K, N, V, V, V>
    implements InternalReducingState<K, N, V> {
  AsyncReducingState(
      InternalReducingState<K, N, V> state, StateProbe probe, Scheduler<?> scheduler) {
    super(state, probe, scheduler);
  }
}
