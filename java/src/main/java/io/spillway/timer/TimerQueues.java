package io.spillway.timer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.HeapPriorityQueuesManager;
import org.apache.flink.runtime.state.KeyExtractorFunction;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSet;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSetFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueSnapshotRestoreWrapper;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueStateSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/** One backend's timer queues. They are Flink's own, and stay on the heap. */
@Internal
public final class TimerQueues {
  private static final int INITIAL_CAPACITY = 128;

  private final Map<String, HeapPriorityQueueSnapshotRestoreWrapper<?>> queues =
      new LinkedHashMap<>();
  private final KeyGroupRange range;
  private final int totalGroups;
  private final HeapPriorityQueueSetFactory factory;
  private final HeapPriorityQueuesManager manager;

  public TimerQueues(KeyGroupRange range, int totalGroups) {
    this.range = range;
    this.totalGroups = totalGroups;
    factory = new HeapPriorityQueueSetFactory(range, totalGroups, INITIAL_CAPACITY);
    manager = new HeapPriorityQueuesManager(queues, factory, range, totalGroups);
  }

  /** The queue for the job to use, with any timers that were restored. */
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> register(String name, TypeSerializer<T> serializer) {
    return manager.createOrUpdate(name, serializer);
  }

  /** Notes a queue that a snapshot has, and returns the way to add that snapshot's timers. */
  @SuppressWarnings("unchecked")
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      Restorer restore(StateMetaInfoSnapshot snapshot) {
    RegisteredPriorityQueueStateBackendMetaInfo<T> metaInfo =
        new RegisteredPriorityQueueStateBackendMetaInfo<>(snapshot);
    TypeSerializer<T> serializer = metaInfo.getElementSerializer();
    HeapPriorityQueueSet<T> queue =
        (HeapPriorityQueueSet<T>)
            queues
                .computeIfAbsent(
                    snapshot.getName(),
                    name ->
                        new HeapPriorityQueueSnapshotRestoreWrapper<T>(
                            factory.create(name, serializer),
                            metaInfo,
                            KeyExtractorFunction.forKeyedObjects(),
                            range,
                            totalGroups))
                .getPriorityQueue();
    return in -> queue.add(serializer.deserialize(in));
  }

  /** Copies of the queues as they are now. */
  public List<HeapPriorityQueueStateSnapshot<?>> freeze() {
    List<HeapPriorityQueueStateSnapshot<?>> frozen = new ArrayList<>();
    queues.values().forEach(queue -> frozen.add(queue.stateSnapshot()));
    return frozen;
  }

  /** Adds serialized timers to a queue. */
  public interface Restorer {
    void add(DataInputDeserializer timer) throws IOException;
  }
}
