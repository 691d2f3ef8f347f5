package io.spillway.async;

import io.spillway.state.StateProbe;
import io.spillway.state.StateRegistry;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.v2.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;
import org.apache.flink.runtime.state.v2.internal.InternalListState;
import org.apache.flink.runtime.state.v2.internal.InternalMapState;
import org.apache.flink.runtime.state.v2.internal.InternalReducingState;
import org.apache.flink.runtime.state.v2.internal.InternalValueState;

/** One backend's V2 states by name. */
@Internal
public final class AsyncStates {
  private final Map<String, AsyncState<?, ?, ?, ?>> states = new HashMap<>();
  private final StateRegistry<?> registry;
  private final Scheduler<?> scheduler;

  public AsyncStates(StateRegistry<?> registry, Scheduler<?> scheduler) {
    this.registry = registry;
    this.scheduler = scheduler;
  }

  /** The state whose calls end in those of Flink's adaptor, set to a namespace. */
  public InternalKeyedState<?, ?, ?> over(
      String name, InternalKeyedState<?, ?, ?> adapted, Object namespace) {
    AsyncState<?, ?, ?, ?> state = states.get(name);
    boolean isNew = state == null;
    if (state == null) {
      state = wrap(adapted, registry.probeOf(name));
      states.put(name, state);
    }
    state.restoreNamespace(namespace);
    if (isNew && state.isWindowed()) {
      scheduler.namespaces.add(state);
    }
    return state;
  }

  private AsyncState<?, ?, ?, ?> wrap(InternalKeyedState<?, ?, ?> state, StateProbe probe) {
    if (state instanceof InternalValueState) {
      return new AsyncValueState<>((InternalValueState<?, ?, ?>) state, probe, scheduler);
    } else if (state instanceof InternalListState) {
      return new AsyncListState<>((InternalListState<?, ?, ?>) state, probe, scheduler);
    } else if (state instanceof InternalMapState) {
      return new AsyncMapState<>((InternalMapState<?, ?, ?, ?>) state, probe, scheduler);
    } else if (state instanceof InternalReducingState) {
      return new AsyncReducingState<>((InternalReducingState<?, ?, ?>) state, probe, scheduler);
    }
    return new AsyncAggregatingState<>(
        (InternalAggregatingState<?, ?, ?, ?, ?>) state, probe, scheduler);
  }
}
