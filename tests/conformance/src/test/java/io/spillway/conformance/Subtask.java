package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.spillway.storage.Storage;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.streaming.runtime.tasks.StreamTaskActionExecutor;
import org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl;
import org.apache.flink.util.IOUtils;

/** One keyed backend, in the surroundings that a task gives it. */
final class Subtask implements AutoCloseable {
  final Gauges gauges = new Gauges();
  final CheckpointableKeyedStateBackend<Object> backend;

  private final TaskMailboxImpl mailbox = new TaskMailboxImpl(Thread.currentThread());
  private final MailboxExecutor mail =
      new MailboxExecutorImpl(mailbox, 0, StreamTaskActionExecutor.IMMEDIATE);
  private final MockEnvironment environment;
  private final Map<String, KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>>>
      timerQueues = new HashMap<>();

  Subtask(Configuration config, Shape shape, KeyGroupRange range, List<KeyedStateHandle> handles)
      throws Exception {
    this(config, shape, shape.keySerializer, range, handles);
  }

  /** For keys of another type than the shape's. */
  Subtask(
      Configuration config,
      Shape shape,
      TypeSerializer<Object> keySerializer,
      KeyGroupRange range,
      List<KeyedStateHandle> handles)
      throws Exception {
    environment = MockEnvironment.builder().setManagedMemorySize(shape.managedBytes).build();
    environment.getExecutionConfig().setUseSnapshotCompression(shape.compressed);
    // The mock's own executor would run mail on the sender's thread.
    environment.setMainMailboxExecutor(mail);
    try (CloseableRegistry restoreStreams = new CloseableRegistry()) {
      backend =
          Backends.load(config)
              .createKeyedStateBackend(
                  new KeyedStateBackendParametersImpl<>(
                      environment,
                      environment.getJobID(),
                      "conformance",
                      keySerializer,
                      shape.maxParallelism,
                      range,
                      environment.getTaskKvStateRegistry(),
                      shape.clock,
                      gauges,
                      handles,
                      restoreStreams));
    } catch (Exception e) {
      assertThatCode(environment::close).as("cleaning up after %s", e).doesNotThrowAnyException();
      throw e;
    }
  }

  KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>> timers(
      String name, Namespaces namespaces) {
    return timers(name, namespaces.serializer);
  }

  KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>> timers(
      String name, TypeSerializer<Object> namespaces) {
    return timerQueues.computeIfAbsent(
        name,
        unused ->
            backend.create(name, new TimerSerializer<>(backend.getKeySerializer(), namespaces)));
  }

  /** Runs waiting mail, as a task does between two records. */
  void runMail() {
    int waiting = mailbox.size();
    for (int i = 0; i < waiting; i++) {
      mail.tryYield();
    }
  }

  /**
   * Does now what Spillway's mail does every 200 ms. In a short run, little would spill without.
   */
  void pause() throws ReflectiveOperationException {
    if (backend.toString().startsWith("Spillable")) {
      storage().upkeep.pause(Long.MAX_VALUE);
    }
  }

  /** Spillway's views that are open. */
  Collection<?> views() throws ReflectiveOperationException {
    return (Collection<?>) field(storage().views, "open");
  }

  private Storage storage() throws ReflectiveOperationException {
    return (Storage) field(field(backend, "resources"), "storage");
  }

  private static Object field(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  /** Also fails if the backend has not given back its managed memory. */
  @Override
  public void close() throws Exception {
    mailbox.close();
    IOUtils.closeAll(backend, backend::dispose, environment);
  }
}
