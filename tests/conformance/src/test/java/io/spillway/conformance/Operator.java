package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;

/** The subtasks of one keyed operator, all driven from the test's thread. */
final class Operator implements AutoCloseable {
  static final MemCheckpointStreamFactory STORAGE = new MemCheckpointStreamFactory(1 << 28);

  private static final long PATIENCE_SECONDS = 30;

  final List<Subtask> subtasks = new ArrayList<>();

  private final Shape shape;
  private long lastCheckpointId;

  Operator(Configuration config, Shape shape) throws Exception {
    this(config, shape, 1, List.of());
  }

  /** Gives each subtask its share of the handles, as the JobManager does. */
  Operator(Configuration config, Shape shape, int parallelism, List<KeyedStateHandle> handles)
      throws Exception {
    this.shape = shape;
    for (int index = 0; index < parallelism; index++) {
      KeyGroupRange range =
          KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
              shape.maxParallelism, parallelism, index);
      List<KeyedStateHandle> share =
          handles.stream()
              .map(handle -> handle.getIntersection(range))
              .filter(Objects::nonNull)
              .collect(Collectors.toList());
      subtasks.add(new Subtask(config, shape, range, share));
    }
  }

  static Operator spillingAtOnce() throws Exception {
    return new Operator(Backends.spillway(Map.of("mode", "always")), Shape.USUAL);
  }

  /** Begins a record: makes the key current in the subtask that owns it. */
  Subtask select(Object key) {
    Subtask owner =
        subtasks.get(
            KeyGroupRangeAssignment.assignKeyToParallelOperator(
                key, shape.maxParallelism, subtasks.size()));
    owner.runMail();
    owner.backend.setCurrentKey(key);
    return owner;
  }

  /** Begins a record and returns a state without namespaces. */
  <S extends State> S state(Object key, StateDescriptor<S, ?> descriptor) throws Exception {
    return select(key)
        .backend
        .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
  }

  /** Runs only the synchronous phase of a checkpoint. */
  PendingSnapshot checkpoint() throws Exception {
    return snapshot(CheckpointType.CHECKPOINT);
  }

  /** Runs only the synchronous phase of a savepoint. */
  PendingSnapshot savepoint(SavepointFormatType format) throws Exception {
    return snapshot(SavepointType.savepoint(format));
  }

  void confirm(long id) throws Exception {
    for (Subtask subtask : subtasks) {
      ((CheckpointListener) subtask.backend).notifyCheckpointComplete(id);
    }
  }

  void abort(long id) throws Exception {
    for (Subtask subtask : subtasks) {
      ((CheckpointListener) subtask.backend).notifyCheckpointAborted(id);
    }
  }

  private PendingSnapshot snapshot(SnapshotType type) throws Exception {
    return snapshot(type, ++lastCheckpointId, STORAGE);
  }

  PendingSnapshot snapshot(SnapshotType type, long id, CheckpointStreamFactory streams)
      throws Exception {
    CheckpointOptions options =
        CheckpointOptions.alignedNoTimeout(type, CheckpointStorageLocationReference.getDefault());
    boolean canonical =
        type.isSavepoint()
            && ((SavepointType) type).getFormatType() == SavepointFormatType.CANONICAL;
    List<RunnableFuture<SnapshotResult<KeyedStateHandle>>> parts = new ArrayList<>();
    for (Subtask subtask : subtasks) {
      parts.add(
          canonical
              ? StreamOperatorStateHandler.prepareCanonicalSavepoint(
                      subtask.backend, new CloseableRegistry())
                  .snapshot(id, id, streams, options)
              : subtask.backend.snapshot(id, id, streams, options));
    }
    return new PendingSnapshot(parts);
  }

  /**
   * Shows Spillway that the job does not hold on to a state's objects: it stores many, which spill
   * and are collected. Only samples of that state's objects are tracked from then on.
   */
  void letGoOfObjects(ThrowingConsumer<String, Exception> storeNewObject) throws Exception {
    for (int key = 0; key < 10_000; key++) {
      storeNewObject.accept("dropped " + key);
    }
    // Two rounds, since the JVM hands over all references of one collection before the next's.
    for (int round = 0; round < 2; round++) {
      ReferenceQueue<Object> collected = new ReferenceQueue<>();
      WeakReference<Object> garbage = new WeakReference<>(new Object(), collected);
      System.gc();
      assertThat((Object) collected.remove(30_000)).isSameAs(garbage);
    }
    for (Subtask subtask : subtasks) {
      subtask.pause();
    }
  }

  /** Gauges lag behind the backend, so this lets the task idle until one has caught up. */
  void awaitGaugeAbove(String name, long floor) throws InterruptedException {
    idleAtMostUntil(() -> gauge(name) > floor);
    assertThat(gauge(name)).as(name).isGreaterThan(floor);
  }

  /** Runs the mail of an idle task until the condition holds, and fails when patience ends. */
  void idleUntil(BooleanSupplier condition) throws InterruptedException {
    if (!idleAtMostUntil(condition)) {
      throw new AssertionError(
          String.format(
              "The condition did not hold within %d s, with %d entries on the heap and %d spilled",
              PATIENCE_SECONDS, gauge("heapEntries"), gauge("spilledEntries")));
    }
  }

  /** The same for assertions, whose own failure is the one reported. */
  void idleUntilAsserted(ThrowingRunnable<Exception> assertions) throws Exception {
    idleAtMostUntil(() -> catchThrowable(assertions::run) == null);
    assertions.run();
  }

  /** Returns whether the condition came to hold in time. */
  private boolean idleAtMostUntil(BooleanSupplier condition) throws InterruptedException {
    long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadlineNanos > 0) {
        return false;
      }
      Thread.sleep(1);
      subtasks.forEach(Subtask::runMail);
    }
    return true;
  }

  long gauge(String name) {
    return subtasks.stream().mapToLong(subtask -> subtask.gauges.read(name)).sum();
  }

  @Override
  public void close() throws Exception {
    List<Subtask> open = List.copyOf(subtasks);
    subtasks.clear();
    IOUtils.closeAll(open);
  }
}
