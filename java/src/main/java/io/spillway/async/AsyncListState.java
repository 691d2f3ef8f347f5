package io.spillway.async;

import io.spillway.bridge.Need;
import io.spillway.state.StateProbe;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.runtime.state.v2.internal.InternalListState;

/** State V2's {@code ListState}. */
final class AsyncListState<K, N, V> extends AsyncState<K, N, V, InternalListState<K, N, V>>
    implements InternalListState<K, N, V> {
  AsyncListState(InternalListState<K, N, V> state, StateProbe probe, Scheduler<?> scheduler) {
    super(state, probe, scheduler);
  }

  @Override
  public StateFuture<StateIterator<V>> asyncGet() {
    return read(Need.ELEMENTS, state::asyncGet);
  }

  @Override
  public StateFuture<Void> asyncAdd(V element) {
    return write(element, () -> state.asyncAdd(element));
  }

  @Override
  public StateFuture<Void> asyncAddAll(List<V> elements) {
    return write(elements, () -> state.asyncAddAll(elements));
  }

  @Override
  public StateFuture<Void> asyncUpdate(List<V> elements) {
    return write(elements, () -> state.asyncUpdate(elements));
  }

  @Override
  public Iterable<V> get() {
    return now().get();
  }

  @Override
  public void add(V element) {
    now().add(element);
  }

  @Override
  public void addAll(List<V> elements) {
    now().addAll(elements);
  }

  @Override
  public void update(List<V> elements) {
    now().update(elements);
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
