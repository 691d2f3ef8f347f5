package io.spillway.conformance;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.util.CloseableIterator;

/** What a drawn job does with timers. Each reads a count under its key and window when it fires. */
final class DrawnTimers extends DrawnState<ValueState<Long>> {
  private long watermark;

  DrawnTimers(Draw draw) {
    super(draw, new ValueStateDescriptor<>("drawn", LongSerializer.INSTANCE));
    writes("count and register", 24, () -> register(anyWindow()));
    writes("delete", 12, () -> queue(subtask).remove(timer(namespace(anyWindow()))));
    reads("fire", 1, this::fire);
  }

  @Override
  void fill(int window) throws Exception {
    for (int i = 0; i < draw.size.elements / 2; i++) {
      register(window);
    }
  }

  @Override
  Object describe(ValueState<Long> state) throws Exception {
    return String.valueOf(state.value());
  }

  @Override
  List<String> describeTimers() throws Exception {
    List<String> all = new ArrayList<>();
    for (Subtask each : operator.subtasks) {
      timersOf(each).forEach(timer -> all.add(name(timer)));
    }
    Collections.sort(all);
    return all;
  }

  private List<TimerHeapInternalTimer<Object, Object>> timersOf(Subtask owner) throws Exception {
    List<TimerHeapInternalTimer<Object, Object>> timers = new ArrayList<>();
    if (draw.past.peer == Peer.ROCKSDB) {
      // RocksDB's iterator can miss a timer that is earlier than one which was deleted before.
      while (!queue(owner).isEmpty()) {
        timers.add(queue(owner).poll());
      }
      queue(owner).addAll(timers);
    } else {
      try (CloseableIterator<TimerHeapInternalTimer<Object, Object>> all =
          queue(owner).iterator()) {
        all.forEachRemaining(timers::add);
      }
    }
    return timers;
  }

  private void register(int window) throws Exception {
    Object namespace = namespace(window);
    ValueState<Long> state = in(namespace);
    Long count = state.value();
    state.update(count == null ? 1 : count + 1);
    queue(subtask).add(timer(namespace));
  }

  /** Times are few, so that registering often repeats a timer and deleting often finds one. */
  private TimerHeapInternalTimer<Object, Object> timer(Object namespace) {
    long time = watermark + 1 + random.nextInt(draw.size.elements);
    return new TimerHeapInternalTimer<>(time, subtask.backend.getCurrentKey(), namespace);
  }

  /** Takes the steps of Flink's timer service. The order among equal times is unspecified. */
  private List<String> fire() throws Exception {
    watermark += 1 + draw.size.elements / 10;
    List<String> fired = new ArrayList<>();
    for (Subtask each : operator.subtasks) {
      subtask = each;
      TimerHeapInternalTimer<Object, Object> timer;
      while ((timer = queue(each).peek()) != null && timer.getTimestamp() <= watermark) {
        each.backend.setCurrentKey(timer.getKey());
        queue(each).poll();
        fired.add(name(timer) + " counts " + in(timer.getNamespace()).value());
      }
    }
    Collections.sort(fired);
    return fired;
  }

  private String name(TimerHeapInternalTimer<Object, Object> timer) {
    int window = draw.windowed ? namespaces.kind.number(timer.getNamespace()) : 0;
    int key = draw.streamKeys.number(timer.getKey());
    return "time " + timer.getTimestamp() + " key " + key + " window " + window;
  }

  private KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>> queue(
      Subtask owner) {
    return owner.timers("timers", namespaceSerializer());
  }
}
