package io.spillway.keyed;

import static java.util.Objects.requireNonNull;

import io.spillway.checkpoint.Checkpoints;
import io.spillway.config.Semantics;
import io.spillway.state.StateRegistry;
import io.spillway.table.Tiers;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.util.StateMigrationException;
import org.jspecify.annotations.Nullable;

/**
 * The backend of a PyFlink operator. Its state service uses state from a thread of its own, while
 * the task's thread works with timers and moves state between the tiers. So every call takes the
 * lock of {@link Tiers}, as do those on the states, queues and iterators that it hands out.
 */
final class SynchronizedBackend<K> extends SpillableKeyedStateBackend<K> {
  private final Tiers lock;

  SynchronizedBackend(
      AbstractKeyedStateBackend<K> donor,
      TaskResources resources,
      StateRegistry<K> states,
      TimerQueues timers,
      Checkpoints<K> checkpoints,
      Semantics semantics) {
    super(donor, resources, states, timers, checkpoints, semantics);
    lock = resources.storage.tiers;
  }

  /** Flink's name for an operator begins with that of its class. */
  static boolean isNeededBy(String operatorIdentifier) {
    return operatorIdentifier.contains("Python");
  }

  @Override
  public void setCurrentKey(K key) {
    synchronized (lock) {
      super.setCurrentKey(key);
    }
  }

  @Override
  public void setCurrentKeyAndKeyGroup(K key, int keyGroup) {
    synchronized (lock) {
      super.setCurrentKeyAndKeyGroup(key, keyGroup);
    }
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaces,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> elementFilter)
      throws IOException, StateMigrationException {
    synchronized (lock) {
      I state = super.createOrUpdateInternalState(namespaces, descriptor, elementFilter);
      return guard(state);
    }
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    synchronized (lock) {
      return guard(super.create(name, serializer));
    }
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
      long checkpointId, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
      throws Exception {
    synchronized (lock) {
      return super.snapshot(checkpointId, timestamp, streams, options);
    }
  }

  @Override
  public SavepointResources<K> savepoint() throws IOException {
    synchronized (lock) {
      return super.savepoint();
    }
  }

  /** The object behind its interfaces, with the lock around each call. */
  @SuppressWarnings("unchecked")
  private <T> T guard(T target) {
    Class<?>[] interfaces = interfacesOf(target.getClass()).distinct().toArray(Class<?>[]::new);
    InvocationHandler call =
        (proxy, method, arguments) -> {
          synchronized (lock) {
            try {
              Object result = method.invoke(target, arguments);
              return leadsToState(result) ? guard(result) : result;
            } catch (InvocationTargetException e) {
              throw requireNonNull(e.getCause());
            }
          }
        };
    return (T) Proxy.newProxyInstance(SynchronizedBackend.class.getClassLoader(), interfaces, call);
  }

  private static Stream<Class<?>> interfacesOf(@Nullable Class<?> type) {
    return type == null
        ? Stream.empty()
        : Stream.concat(Arrays.stream(type.getInterfaces()), interfacesOf(type.getSuperclass()));
  }

  /** Any other collection is the job's own. */
  private static boolean leadsToState(@Nullable Object result) {
    return (result instanceof Iterable || result instanceof Iterator || result instanceof Map.Entry)
        && result.getClass().getName().startsWith("io.spillway.");
  }
}
