package io.spillway.keyed;

import io.spillway.checkpoint.Checkpoints;
import io.spillway.config.Semantics;
import io.spillway.key.KeyScope;
import io.spillway.key.TimerForm;
import io.spillway.state.KeyScan;
import io.spillway.state.StateContext;
import io.spillway.state.StateRegistry;
import io.spillway.state.StateUser;
import io.spillway.table.Tiers;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateFunction;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotExecutionType;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.util.StateMigrationException;

/**
 * The keyed state of one operator's subtask, as Flink sees it.
 *
 * <p>{@link #close} may come from another thread while the task still runs, so it only cancels
 * snapshots. Memory and files go in {@link #dispose}.
 */
class SpillableKeyedStateBackend<K> extends AbstractKeyedStateBackend<K> {
  final Tiers tiers;
  final StateRegistry<K> states;

  private final TaskResources resources;
  private final TimerQueues timers;
  private final KeyScope<K> scope;
  private final StateContext context;
  private final Checkpoints<K> checkpoints;

  /**
   * The base class has them too, but on Flink 1.20 tells them only of keys that it places itself.
   */
  private final List<KeySelectionListener<K>> listeners = new ArrayList<>();

  private boolean visitsAllKeys;

  SpillableKeyedStateBackend(
      AbstractKeyedStateBackend<K> donor,
      TaskResources resources,
      StateRegistry<K> states,
      TimerQueues timers,
      Checkpoints<K> checkpoints,
      Semantics semantics) {
    super(donor);
    this.resources = resources;
    this.tiers = resources.storage.tiers;
    this.states = states;
    this.timers = timers;
    this.checkpoints = checkpoints;
    this.scope = new KeyScope<>(keyContext, keySerializer, semantics);
    this.context = new StateContext(resources.storage, scope);
  }

  @Override
  public void setCurrentKey(K key) {
    if (!selectIfRemembered(key)) {
      super.setCurrentKey(key);
    }
    keyChanged();
  }

  @Override
  public void setCurrentKeyAndKeyGroup(K key, int keyGroup) {
    if (!selectIfRemembered(key)) {
      super.setCurrentKeyAndKeyGroup(key, keyGroup);
    }
    keyChanged();
  }

  @Override
  public void registerKeySelectionListener(KeySelectionListener<K> listener) {
    super.registerKeySelectionListener(listener);
    listeners.add(listener);
  }

  @Override
  public boolean deregisterKeySelectionListener(KeySelectionListener<K> listener) {
    listeners.remove(listener);
    return super.deregisterKeySelectionListener(listener);
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaces,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> elementFilter)
      throws IOException, StateMigrationException {
    return (I)
        states.register(
            context, keySerializer, namespaces, descriptor, elementFilter, StateUser.ofCaller());
  }

  /** Flink allows for later updates when it applies a changelog to the restored state. */
  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaces,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> elementFilter,
      boolean allowsUpdates)
      throws IOException, StateMigrationException {
    return allowsUpdates
        ? (I)
            states.register(
                context,
                keySerializer,
                namespaces,
                descriptor,
                elementFilter,
                StateUser.CHANGELOG_REPLAY)
        : createOrUpdateInternalState(namespaces, descriptor, elementFilter);
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    boolean copiesKeys = !StateUser.ofCaller().leavesKeys(scope.semantics);
    return timers.register(name, serializer, each -> new TimerForm<>(each, scope, copiesKeys));
  }

  /** A queue can always be registered again. */
  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(
          String name, TypeSerializer<T> serializer, boolean allowsUpdates) {
    return create(name, serializer);
  }

  @Override
  public <N> Stream<K> getKeys(String state, N namespace) {
    return getKeys(List.of(state), namespace);
  }

  @Override
  public <N> Stream<K> getKeys(List<String> names, N namespace) {
    return KeyScan.open(context, states.findAll(names), keySerializer, namespace)
        .map(entry -> entry.f0);
  }

  @Override
  public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
    return KeyScan.open(context, states.findAll(List.of(state)), keySerializer, null);
  }

  /** Unlike the base class, lets the function's exception through as it is, as hashmap does. */
  @Override
  public <N, S extends State, T> void applyToAllKeys(
      N namespace,
      TypeSerializer<N> namespaces,
      StateDescriptor<S, T> descriptor,
      KeyedStateFunction<K, S> function,
      PartitionStateFactory factory)
      throws Exception {
    boolean visitedBefore = visitsAllKeys;
    visitsAllKeys = true;
    try (Stream<K> keys = getKeys(descriptor.getName(), namespace)) {
      S state = factory.get(namespace, namespaces, descriptor);
      for (Iterator<K> each = keys.iterator(); each.hasNext(); ) {
        K key = each.next();
        setCurrentKey(key);
        function.process(key, state);
      }
    } finally {
      visitsAllKeys = visitedBefore;
    }
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
      long checkpointId, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
      throws Exception {
    return checkpoints.take(checkpointId, streams, options, cancelStreamRegistry);
  }

  @Override
  public SavepointResources<K> savepoint() throws IOException {
    return new SavepointResources<>(
        checkpoints.freezeCanonical(), SnapshotExecutionType.ASYNCHRONOUS);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    checkpoints.confirm(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    checkpoints.abort(checkpointId);
  }

  @Override
  public int numKeyValueStateEntries() {
    return (int) Math.min(states.countEntries(), Integer.MAX_VALUE);
  }

  /**
   * SQL operators take this as a statement of behaviour: objects are kept, and maps are unsorted.
   */
  @Override
  public String getBackendTypeIdentifier() {
    return StateBackendLoader.HASHMAP_STATE_BACKEND_NAME;
  }

  @Override
  public void dispose() {
    try (resources) {
      super.dispose();
    }
  }

  @Override
  public String toString() {
    return "SpillableKeyedStateBackend";
  }

  /** Selects a key that a timer or a scan has brought, if its hash code does not tell its group. */
  private boolean selectIfRemembered(K key) {
    Integer position = scope.groups.rememberedPositionOf(key);
    if (position != null) {
      listeners.forEach(listener -> listener.keySelected(key));
      keyContext.setCurrentKey(key);
      keyContext.setCurrentKeyGroupIndex(keyGroupRange.getStartKeyGroup() + position);
    }
    return position != null;
  }

  private void keyChanged() {
    try {
      scope.keyChanged();
    } catch (Error e) {
      throw tiers.store.poison.set(e);
    }
    tiers.beginRecord(visitsAllKeys);
  }
}
