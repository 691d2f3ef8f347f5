package io.spillway.conformance;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.util.function.ThrowingRunnable;

/** A drawn job's state, and the operations that its records choose from. */
abstract class DrawnState<S extends State> {
  /** The clock moves by one for each record. */
  private static final int EXPIRES_AFTER_ROUNDS = 2;

  final Draw draw;
  final DrawnKeys namespaces;
  final DrawnObjects objects;

  /** Each returns what the job saw. */
  final List<Map.Entry<String, Callable<Object>>> operations = new ArrayList<>();

  Operator operator;
  Subtask subtask;
  SplittableRandom random;

  private final StateDescriptor<S, ?> descriptor;

  DrawnState(Draw draw, StateDescriptor<S, ?> descriptor) {
    this.draw = draw;
    this.descriptor = descriptor;
    namespaces = new DrawnKeys(draw.namespaces, draw.habit);
    objects = new DrawnObjects(draw);
    if (draw.ttl != Draw.Ttl.NONE) {
      Duration ttl =
          draw.ttl == Draw.Ttl.LASTING
              ? Duration.ofDays(1)
              : Duration.ofMillis(EXPIRES_AFTER_ROUNDS * draw.size.recordsPerRound);
      StateTtlConfig.Builder config = StateTtlConfig.newBuilder(ttl);
      if (draw.past.peer == Peer.HASHMAP
          && draw.state.isCollection()
          && !draw.habit.survivesCleanupOnHashmap()) {
        config.disableCleanupInBackground();
      }
      descriptor.enableTimeToLive(config.build());
    }
  }

  static DrawnState<?> of(Draw draw) {
    switch (draw.state) {
      case VALUE:
        return new DrawnValue(draw);
      case REDUCING:
        return DrawnFold.reducing(draw);
      case AGGREGATING:
        return DrawnFold.aggregating(draw);
      case LIST:
        return new DrawnList(draw);
      case MAP:
        return new DrawnMap(draw);
      default:
        return new DrawnTimers(draw);
    }
  }

  /** Brings a window of the current key to the drawn size. */
  abstract void fill(int window) throws Exception;

  /** Describes an entry, and changes nothing. */
  abstract Object describe(S state) throws Exception;

  /** Describes what belongs to no entry. */
  List<String> describeTimers() throws Exception {
    return List.of();
  }

  final Object describeWindow(int window, boolean twin) throws Exception {
    return describe(in(draw.windowed ? namespaces.create(window, twin) : VoidNamespace.INSTANCE));
  }

  final void reads(String name, int weight, Callable<Object> operation) {
    for (int i = 0; i < weight; i++) {
      operations.add(Map.entry(name, operation));
    }
  }

  final void writes(String name, int weight, ThrowingRunnable<Exception> operation) {
    reads(
        name,
        weight,
        () -> {
          operation.run();
          return "";
        });
  }

  /** Adds the operation of a sliding window, if that is the job's habit. */
  final void slides(Store<S> store) {
    if (draw.habit == Habit.SLIDES_WINDOWS) {
      writes(
          "store one element in three windows",
          8,
          () -> {
            Account element = objects.next();
            int first = anyWindow();
            for (int i = 0; i < Math.min(3, draw.windows()); i++) {
              store.accept(window((first + i) % draw.windows()), element);
            }
          });
    }
  }

  /** Adds the operation of a session window, where its result is defined. */
  final void merges() {
    // A merge renews the time of a fold only if cleanup has left an expired one to merge with. And
    // it stores a held object under another window, which parts that from the job.
    if (draw.windowed && draw.ttl != Draw.Ttl.EXPIRING && draw.habit != Habit.HOLDS_OBJECTS) {
      writes("mergeNamespaces", 1, this::merge);
    }
  }

  final int anyWindow() {
    return random.nextInt(draw.windows());
  }

  final S state() throws Exception {
    return window(anyWindow());
  }

  final S window(int number) throws Exception {
    return in(namespace(number));
  }

  final Object namespace(int number) {
    return draw.windowed ? namespaces.get(number, random) : VoidNamespace.INSTANCE;
  }

  final S in(Object namespace) throws Exception {
    return subtask.backend.getPartitionedState(namespace, namespaceSerializer(), descriptor);
  }

  @SuppressWarnings("unchecked")
  final TypeSerializer<Object> namespaceSerializer() {
    TypeSerializer<?> serializer =
        draw.windowed ? namespaces.serializer : VoidNamespaceSerializer.INSTANCE;
    return (TypeSerializer<Object>) serializer;
  }

  @SuppressWarnings("unchecked")
  private void merge() throws Exception {
    int target = anyWindow();
    List<Object> sources = new ArrayList<>();
    for (int i = 1; i < Math.min(3, draw.windows()); i++) {
      sources.add(namespaces.create((target + i) % draw.windows(), random));
    }
    Object namespace = namespace(target);
    ((InternalMergingState<?, Object, ?, ?, ?>) in(namespace)).mergeNamespaces(namespace, sources);
  }

  /** One way to put an object into state. */
  interface Store<S> {
    void accept(S state, Account element) throws Exception;
  }
}
