package io.spillway.timer;

import io.spillway.codec.SerializerFit;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.StateMigrationException;

/** One backend's timer queues by name, and their registration against what was restored. */
@Internal
public final class TimerQueues {
  private final Map<String, SpillableTimerQueue<?>> queues = new LinkedHashMap<>();
  private final Tiers tiers;
  private final KeyGroupRange range;
  private final int totalGroups;

  public TimerQueues(Tiers tiers, KeyGroupRange range, int totalGroups) {
    this.tiers = tiers;
    this.range = range;
    this.totalGroups = totalGroups;
  }

  /** The queue for the job to use, with any timers that were restored. */
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> register(String name, TypeSerializer<T> serializer) {
    SpillableTimerQueue<T> queue = findOrCreate(name, serializer);
    if (queue.table.serializer().equals(serializer)) {
      return queue;
    }
    TypeSerializerSchemaCompatibility<T> fit =
        SerializerFit.of(queue.table.serializer(), serializer);
    if (fit.isIncompatible()) {
      throw new FlinkRuntimeException(
          new StateMigrationException(
              "The new serializer ("
                  + serializer
                  + ") of the timers '"
                  + name
                  + "' must be compatible with the one that"
                  + " wrote them ("
                  + queue.table.serializer()
                  + "). Go back to the earlier key and window types."));
    } else if (!fit.isCompatibleAfterMigration()) {
      queue.table.useSerializer(
          fit.isCompatibleAsIs() ? serializer : fit.getReconfiguredSerializer());
      return queue;
    }
    tiers.changes.forgetAll();
    queues.remove(name);
    SpillableTimerQueue<T> migrated = findOrCreate(name, serializer);
    for (T timer = queue.poll(); timer != null; timer = queue.poll()) {
      migrated.add(timer);
    }
    return migrated;
  }

  /** Notes a queue that a snapshot has, and returns the way to add that snapshot's timers. */
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      Restorer restore(StateMetaInfoSnapshot snapshot) {
    TypeSerializer<T> serializer =
        new RegisteredPriorityQueueStateBackendMetaInfo<T>(snapshot).getElementSerializer();
    SpillableTimerQueue<T> queue = findOrCreate(snapshot.getName(), serializer);
    return (in, deletes) -> {
      T timer = serializer.deserialize(in);
      if (deletes) {
        queue.remove(timer);
      } else {
        queue.add(timer);
      }
    };
  }

  /** Each queue's number in the store, with its description for a snapshot. */
  public Map<Integer, StateMetaInfoSnapshot> describe() {
    Map<Integer, StateMetaInfoSnapshot> all = new LinkedHashMap<>();
    queues.forEach(
        (name, queue) ->
            all.put(
                queue.table.state,
                new RegisteredPriorityQueueStateBackendMetaInfo<>(name, queue.table.serializer())
                    .snapshot()));
    return all;
  }

  @SuppressWarnings("unchecked")
  private <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      SpillableTimerQueue<T> findOrCreate(String name, TypeSerializer<T> serializer) {
    return (SpillableTimerQueue<T>)
        queues.computeIfAbsent(
            name,
            absent ->
                tiers.openQueue(
                    name,
                    serializer,
                    table -> new SpillableTimerQueue<T>(tiers, table, range, totalGroups)));
  }

  /** Adds serialized timers to a queue, or deletes them. */
  public interface Restorer {
    void apply(DataInputView timer, boolean deletes) throws IOException;
  }
}
