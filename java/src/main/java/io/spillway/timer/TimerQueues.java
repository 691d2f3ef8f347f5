package io.spillway.timer;

import io.spillway.codec.RecordBatch;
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
import org.jspecify.annotations.Nullable;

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

  /**
   * Puts one snapshot's timers into the store, as the bytes that they are if it can. For one
   * thread.
   */
  public static final class Restorer<T> {
    /** The one that wrote them, which another subtask's need not equal. */
    public final TypeSerializer<T> serializer;

    private final TimerTable<T> table;

    /** Null if the queue takes their bytes as they are. */
    private final @Nullable TypeSerializer<T> writer;

    private final DataInputDeserializer in = new DataInputDeserializer();
    private final DataOutputSerializer out = new DataOutputSerializer(64);

    Restorer(TimerTable<T> table, TypeSerializer<T> serializer) {
      this.table = table;
      this.serializer = serializer;
      boolean keepsBytes =
          serializer.equals(table.serializer())
              || SerializerFit.of(serializer, table.serializer()).isCompatibleAsIs();
      writer = keepsBytes ? null : table.serializer().duplicate();
    }

    /** One for another thread, which may only {@link #convert}. */
    public synchronized Restorer<T> duplicate() {
      return new Restorer<>(table, serializer.duplicate());
    }

    /** The queue's number in the store. */
    public int state() {
      return table.state;
    }

    public boolean keepsBytes() {
      return writer == null;
    }

    public void add(int group, byte[] bytes) throws IOException {
      out.clear();
      write(bytes, 0, bytes.length);
      table.restore(group, out);
    }

    /** A batch of timers as the queue has them, until the next call. */
    public DataOutputSerializer convert(byte[] records) throws IOException {
      out.clear();
      for (RecordBatch timers = new RecordBatch(records); timers.next(); ) {
        int start = RecordBatch.beginField(out);
        write(records, timers.keyStart(), timers.keyLength());
        RecordBatch.endField(out, start);
        RecordBatch.writeField(out, records, 0, 0);
      }
      return out;
    }

    /** Follows the last converted batch that has gone to the store. */
    public void finish() {
      table.recount();
    }

    /** Fails now if the timer cannot be read, and not when it is due. */
    private void write(byte[] bytes, int offset, int length) throws IOException {
      in.setBuffer(bytes, offset, length);
      T timer = serializer.deserialize(in);
      int start = out.length();
      if (writer == null) {
        out.write(bytes, offset, length);
      } else {
        writer.serialize(timer, out);
      }
      try {
        Limit.TIMER.check(out.length() - start);
      } catch (Limit.Exceeded e) {
        throw e.in(table.failures.state);
      }
    }
  }
}
