package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** A drawn job on one backend. Given the same seeds, it does the same on any other. */
final class DrawnJob implements AutoCloseable {
  private static final int KEY_GROUPS = 12;
  private static final int OTHER_KEYS = 300;

  /** What the job is doing, for the message of a failure. */
  String activity = "starting";

  private final Draw draw;
  private final DrawnKeys keys;
  private final DrawnState<?> state;
  private final Configuration config;
  private final Shape shape;

  DrawnJob(Draw draw, Configuration config, TtlTimeProvider clock, List<KeyedStateHandle> handles)
      throws Exception {
    this.draw = draw;
    this.config = config;
    keys = new DrawnKeys(draw.streamKeys, draw.habit);
    state = DrawnState.of(draw);
    shape =
        Shape.USUAL
            .withKeySerializer(keys.serializer)
            .withMaxParallelism(KEY_GROUPS)
            .withClock(clock);
    state.operator = new Operator(config, shape, 1, handles);
  }

  Operator operator() {
    return state.operator;
  }

  /**
   * Also writes a second state, so that any draw's savepoint has keys enough to show its origin.
   */
  void fill(long seed) throws Exception {
    SplittableRandom random = new SplittableRandom(seed);
    ValueStateDescriptor<Integer> other =
        new ValueStateDescriptor<>("other", IntSerializer.INSTANCE);
    for (int key = 0; key < OTHER_KEYS; key++) {
      operator().state(keys.get(key, random), other).update(key);
    }
    for (int key = 0; key < draw.size.keys; key++) {
      for (int window = 0; window < draw.windows(); window++) {
        activity = "filling key " + key + ", window " + window;
        beginRecord(key, random);
        state.fill(window);
        state.objects.endRecord();
      }
    }
  }

  /** Processes a record, and returns what the job saw. */
  Object process(long seed) throws Exception {
    SplittableRandom random = new SplittableRandom(seed);
    int key = random.nextInt(draw.size.keys);
    Map.Entry<String, Callable<Object>> operation =
        state.operations.get(random.nextInt(state.operations.size()));
    activity = "'" + operation.getKey() + "' under key " + key;
    beginRecord(key, random);
    Object seen = operation.getValue().call();
    state.objects.endRecord();
    return seen;
  }

  void pause() throws Exception {
    activity = "between two records";
    for (Subtask subtask : operator().subtasks) {
      subtask.pause();
    }
  }

  /** Reads every entry under each guise of its key and namespace, and all timers. */
  List<String> contents() throws Exception {
    activity = "reading all state";
    List<String> lines = new ArrayList<>(state.describeTimers());
    for (int key = 0; key < draw.size.keys; key++) {
      for (boolean twinKey : keys.guises) {
        state.subtask = operator().select(keys.create(key, twinKey));
        for (int window = 0; window < draw.windows(); window++) {
          for (boolean twinWindow : state.namespaces.guises) {
            Object entry = state.describeWindow(window, twinWindow);
            String name = "key " + key + " window " + window + ": ";
            for (Object element : entry instanceof List ? (List<?>) entry : List.of(entry)) {
              lines.add(name + element);
            }
          }
        }
      }
    }
    return lines;
  }

  void restart(List<KeyedStateHandle> handles, int parallelism) throws Exception {
    activity = "restoring";
    operator().close();
    state.operator = new Operator(config, shape, parallelism, handles);
    letGo();
  }

  void letGo() {
    state.objects.letGo();
  }

  private void beginRecord(int key, SplittableRandom random) {
    state.random = random;
    state.subtask = operator().select(keys.get(key, random));
    state.objects.beginRecord(state.subtask, key, random);
  }

  @Override
  public void close() throws Exception {
    operator().close();
  }
}
