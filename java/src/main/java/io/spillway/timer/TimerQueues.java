package io.spillway.timer;

import io.spillway.codec.SerializerFit;
import io.spillway.key.TimerForm;
import io.spillway.limits.Limit;
import io.spillway.storage.Storage;
import io.spillway.table.AccessCounters;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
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
  private final Storage storage;
  private final KeyGroupRange range;

  public TimerQueues(Storage storage, KeyGroupRange range) {
    this.storage = storage;
    this.range = range;
  }

  /**
   * The queue for the job to use, with any timers that were restored.
   *
   * @param formOf gives the normal form of timers with a given serializer
   */
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> register(
          String name,
          TypeSerializer<T> serializer,
          Function<TypeSerializer<T>, TimerForm<T>> formOf) {
    SpillableTimerQueue<T> queue = findOrCreate(name, serializer);
    if (queue.table.serializer().equals(serializer)) {
      queue.table.register(formOf.apply(serializer));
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
      queue.table.register(
          formOf.apply(fit.isCompatibleAsIs() ? serializer : fit.getReconfiguredSerializer()));
      return queue;
    }
    storage.epochs.forgetAll();
    queues.remove(name);
    SpillableTimerQueue<T> migrated = findOrCreate(name, serializer);
    queue.table.register(formOf.apply(queue.table.serializer()));
    migrated.table.register(formOf.apply(serializer));
    for (T timer = queue.poll(); timer != null; timer = queue.poll()) {
      migrated.add(timer);
    }
    return migrated;
  }

  /** Notes a queue that a snapshot has, and returns the way to add that snapshot's timers. */
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      Restorer<T> restore(StateMetaInfoSnapshot snapshot) {
    TypeSerializer<T> serializer =
        new RegisteredPriorityQueueStateBackendMetaInfo<T>(snapshot).getElementSerializer();
    SpillableTimerQueue<T> queue = findOrCreate(snapshot.getName(), serializer);
    return new Restorer<>(queue.table, serializer);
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
        queues.computeIfAbsent(name, absent -> create(name, serializer));
  }

  private <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      SpillableTimerQueue<T> create(String name, TypeSerializer<T> serializer) {
    int state = storage.tiers.numbers.take(name, 1);
    AccessCounters counters = new AccessCounters(name, state, state, true);
    TimerTable<T> table = new TimerTable<>(storage.tiers, counters, serializer);
    SpillableTimerQueue<T> queue = new SpillableTimerQueue<>(storage, table, range);
    storage.tables.addQueue(counters, queue, table.account);
    storage.views.addQueue(state, table);
    return queue;
  }

  /** Puts one snapshot's timers into the store as the bytes that they are, or deletes them. */
  public static final class Restorer<T> {
    /** The one that wrote them, which another subtask's need not equal. */
    public final TypeSerializer<T> serializer;

    private final TimerTable<T> table;
    private final boolean keepsBytes;
    private final DataInputDeserializer in = new DataInputDeserializer();
    private final DataOutputSerializer out = new DataOutputSerializer(64);

    Restorer(TimerTable<T> table, TypeSerializer<T> serializer) {
      this.table = table;
      this.serializer = serializer;
      keepsBytes =
          serializer.equals(table.serializer())
              || SerializerFit.of(serializer, table.serializer()).isCompatibleAsIs();
    }

    /** Fails now if the timer cannot be read, and not when it is due. */
    public void apply(int group, byte[] bytes, boolean deletes) throws IOException {
      in.setBuffer(bytes);
      T timer = serializer.deserialize(in);
      out.clear();
      if (keepsBytes) {
        out.write(bytes);
      } else {
        table.serializer().serialize(timer, out);
      }
      try {
        Limit.TIMER.check(out.length());
      } catch (Limit.Exceeded e) {
        throw e.in(table.failures.state);
      }
      table.restore(group, out, deletes);
    }
  }
}
