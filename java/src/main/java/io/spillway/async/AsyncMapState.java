package io.spillway.async;

import io.spillway.bridge.Need;
import io.spillway.state.StateProbe;
import java.util.Iterator;
import java.util.Map;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.runtime.state.v2.internal.InternalMapState;

/** State V2's {@code MapState}. */
final class AsyncMapState<K, N, U, V> extends AsyncState<K, N, V, InternalMapState<K, N, U, V>>
    implements InternalMapState<K, N, U, V> {
  AsyncMapState(InternalMapState<K, N, U, V> state, StateProbe probe, Scheduler<?> scheduler) {
    super(state, probe, scheduler);
  }

  @Override
  public StateFuture<V> asyncGet(U key) {
    return call(Need.ELEMENT, key, null, () -> state.asyncGet(key));
  }

  @Override
  public StateFuture<Boolean> asyncContains(U key) {
    return call(Need.ELEMENT, key, null, () -> state.asyncContains(key));
  }

  @Override
  public StateFuture<Void> asyncPut(U key, V value) {
    return call(Need.ELEMENT, key, value, () -> state.asyncPut(key, value));
  }

  @Override
  public StateFuture<Void> asyncRemove(U key) {
    return call(Need.ELEMENT, key, null, () -> state.asyncRemove(key));
  }

  @Override
  public StateFuture<Void> asyncPutAll(Map<U, V> entries) {
    return call(Need.ENTRY, null, entries, () -> state.asyncPutAll(entries));
  }

  @Override
  public StateFuture<StateIterator<Map.Entry<U, V>>> asyncEntries() {
    return read(Need.ELEMENTS, state::asyncEntries);
  }

  @Override
  public StateFuture<StateIterator<U>> asyncKeys() {
    return read(Need.ELEMENTS, state::asyncKeys);
  }

  @Override
  public StateFuture<StateIterator<V>> asyncValues() {
    return read(Need.ELEMENTS, state::asyncValues);
  }

  @Override
  public StateFuture<Boolean> asyncIsEmpty() {
    return read(Need.ENTRY, state::asyncIsEmpty);
  }

  @Override
  public V get(U key) {
    return now().get(key);
  }

  @Override
  public boolean contains(U key) {
    return now().contains(key);
  }

  @Override
  public void put(U key, V value) {
    now().put(key, value);
  }

  @Override
  public void remove(U key) {
    now().remove(key);
  }

  @Override
  public void putAll(Map<U, V> entries) {
    now().putAll(entries);
  }

  @Override
  public Iterable<Map.Entry<U, V>> entries() {
    return now().entries();
  }

  @Override
  public Iterable<U> keys() {
    return now().keys();
  }

  @Override
  public Iterable<V> values() {
    return now().values();
  }

  @Override
  public Iterator<Map.Entry<U, V>> iterator() {
    return now().iterator();
  }

  @Override
  public boolean isEmpty() {
    return now().isEmpty();
  }
}
