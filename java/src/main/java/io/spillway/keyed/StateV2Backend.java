package io.spillway.keyed;

import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.async.AsyncStates;
import io.spillway.async.Scheduler;
import java.io.IOException;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateExecutionController;
import org.apache.flink.runtime.asyncprocessing.StateExecutor;
import org.apache.flink.runtime.asyncprocessing.StateRequestHandler;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;
import org.jspecify.annotations.Nullable;

/**
 * The keyed backend of an operator that uses State V2, whose records pause while the disk reads.
 * This class cannot load before Flink 2.1.
 */
@Internal
public final class StateV2Backend<K> implements AsyncKeyedStateBackend<K> {
  private final AsyncKeyedStateBackend<K> adaptor;
  private final Scheduler<K> scheduler;
  private final AsyncStates states;

  private StateV2Backend(SpillableKeyedStateBackend<K> backend) {
    adaptor = StateV2Adaptor.over(backend);
    scheduler = new Scheduler<>(backend.tiers);
    states = new AsyncStates(backend.states, scheduler);
  }

  /** Returns the interface, so that verifying a caller does not load this class. */
  public static <K> AsyncKeyedStateBackend<K> over(
      CheckpointableKeyedStateBackend<K> backend,
      StateBackend.KeyedStateBackendParameters<K> parameters) {
    return backend instanceof SpillableKeyedStateBackend && keepsItsRecords(parameters)
        ? new StateV2Backend<>((SpillableKeyedStateBackend<K>) backend)
        : StateV2Adaptor.over(backend);
  }

  /**
   * With object reuse, the operator before this one in a chain may refill a record that waits. The
   * first operator of a chain has its task's id.
   */
  private static boolean keepsItsRecords(StateBackend.KeyedStateBackendParameters<?> parameters) {
    return !parameters.getEnv().getExecutionConfig().isObjectReuseEnabled()
        || parameters
            .getOperatorIdentifier()
            .contains(parameters.getEnv().getJobVertexId().toHexString());
  }

  @Override
  @SuppressWarnings("unchecked")
  public void setup(StateRequestHandler handler) {
    if (handler instanceof StateExecutionController) {
      scheduler.start((StateExecutionController<K>) handler);
    }
  }

  @Override
  public void switchContext(@Nullable RecordContext<K> context) {
    adaptor.switchContext(context);
    scheduler.switchTo(context);
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public <N, S extends State, V> S getOrCreateKeyedState(
      N namespace, TypeSerializer<N> namespaces, StateDescriptor<V> descriptor) throws Exception {
    InternalKeyedState<?, ?, ?> adapted =
        adaptor.getOrCreateKeyedState(namespace, namespaces, descriptor);
    return (S) states.over(descriptor.getStateId(), adapted, namespace);
  }

  @Override
  @SuppressWarnings({"rawtypes", "TypeParameterUnusedInFormals"}) // Flink's signature has both.
  public <N, S extends InternalKeyedState, V> S createStateInternal(
      N namespace, TypeSerializer<N> namespaces, StateDescriptor<V> descriptor) throws Exception {
    return getOrCreateKeyedState(namespace, namespaces, descriptor);
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
      long checkpointId, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
      throws Exception {
    checkState(
        !scheduler.hasPausedRecords(),
        "A snapshot would lack the records that still wait for their state. The operator must call"
            + " its base class's prepareSnapshotPreBarrier, which lets them finish.");
    return adaptor.snapshot(checkpointId, timestamp, streams, options);
  }

  /** It gets no requests. {@link Scheduler} says why. */
  @Override
  public StateExecutor createStateExecutor() {
    return adaptor.createStateExecutor();
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return adaptor.getKeyGroupRange();
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    return adaptor.create(name, serializer);
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(
          String name, TypeSerializer<T> serializer, boolean allowsUpdates) {
    return adaptor.create(name, serializer, allowsUpdates);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    adaptor.notifyCheckpointComplete(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) throws Exception {
    adaptor.notifyCheckpointAborted(checkpointId);
  }

  @Override
  public void notifyCheckpointSubsumed(long checkpointId) throws Exception {
    adaptor.notifyCheckpointSubsumed(checkpointId);
  }

  @Override
  public boolean requiresLegacySynchronousTimerSnapshots(SnapshotType type) {
    return adaptor.requiresLegacySynchronousTimerSnapshots(type);
  }

  @Override
  public boolean isSafeToReuseKVState() {
    return adaptor.isSafeToReuseKVState();
  }

  @Override
  public String getBackendTypeIdentifier() {
    return adaptor.getBackendTypeIdentifier();
  }

  @Override
  public void close() throws IOException {
    adaptor.close();
  }

  @Override
  public void dispose() {
    adaptor.dispose();
  }
}
