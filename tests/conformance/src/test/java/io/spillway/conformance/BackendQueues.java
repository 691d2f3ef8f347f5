package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.PriorityQueueSetFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.util.IOUtils;

/** Hands the backend's priority queues to Flink's tests, and closes the backends afterwards. */
public final class BackendQueues implements AutoCloseable {
  private final String mode;
  private final List<Subtask> subtasks = new ArrayList<>();

  public BackendQueues(String mode) {
    this.mode = mode;
  }

  /** Starts a backend. The factory's queues are all new, even if a name is used again. */
  @SuppressWarnings("unchecked")
  public PriorityQueueSetFactory factory(
      TypeSerializer<?> keys, KeyGroupRange range, int maxParallelism) {
    Subtask subtask;
    try {
      subtask =
          new Subtask(
              Backends.spillway(Map.of("mode", mode)),
              Shape.USUAL.withMaxParallelism(maxParallelism),
              (TypeSerializer<Object>) keys,
              range,
              List.of());
    } catch (Exception e) {
      throw new AssertionError("The backend did not start", e);
    }
    subtasks.add(subtask);
    return new PriorityQueueSetFactory() {
      private int created;

      @Override
      public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
          KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
        return subtask.backend.create(name + created++, serializer);
      }
    };
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(subtasks);
  }
}
