package io.spillway.conformance;

import java.util.List;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.asyncprocessing.EpochManager;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateExecutionController;
import org.apache.flink.runtime.asyncprocessing.declare.DeclarationManager;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.streaming.runtime.tasks.StreamTaskActionExecutor;
import org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/** A State V2 backend under Flink's controller and mailbox, driven as an operator drives it. */
final class StateV2Task implements AutoCloseable {
  private static final int KEY_GROUPS = 8;
  private static final int MAX_IN_FLIGHT = 300;

  private final TaskMailboxImpl mailbox = new TaskMailboxImpl(Thread.currentThread());
  private final MailboxExecutor mail =
      new MailboxExecutorImpl(mailbox, 0, StreamTaskActionExecutor.IMMEDIATE);
  private final MockEnvironment environment;
  private final AsyncKeyedStateBackend<Integer> backend;
  private final StateExecutionController<Integer> controller;

  StateV2Task(Configuration config, List<KeyedStateHandle> handles) throws Exception {
    environment = MockEnvironment.builder().setManagedMemorySize(256 << 10).build();
    environment.setMainMailboxExecutor(mail);
    var parameters =
        new KeyedStateBackendParametersImpl<>(
            environment,
            environment.getJobID(),
            "conformance",
            IntSerializer.INSTANCE,
            KEY_GROUPS,
            KeyGroupRange.of(0, KEY_GROUPS - 1),
            environment.getTaskKvStateRegistry(),
            TtlTimeProvider.DEFAULT,
            new Gauges(),
            handles,
            new CloseableRegistry());
    StateBackend loaded = Backends.load(config);
    backend =
        loaded.supportsAsyncKeyedStateBackend()
            ? loaded.createAsyncKeyedStateBackend(parameters)
            : new AsyncKeyedStateBackendAdaptor<>(loaded.createKeyedStateBackend(parameters));
    controller =
        new StateExecutionController<>(
            mail,
            (message, cause) -> {
              throw new AssertionError(message, cause);
            },
            backend.createStateExecutor(),
            new DeclarationManager(),
            EpochManager.ParallelMode.SERIAL_BETWEEN_EPOCH,
            KEY_GROUPS,
            1000,
            // Nothing may depend on the timeout of a batch.
            0,
            MAX_IN_FLIGHT,
            backend,
            null);
    backend.setup(controller);
  }

  /** Its namespaces are integers. */
  <S extends State> S state(StateDescriptor<?> descriptor) throws Exception {
    return backend.getOrCreateKeyedState(0, IntSerializer.INSTANCE, descriptor);
  }

  /** Runs a record once it holds its key. */
  void process(int key, ThrowingRunnable<Exception> record) throws Exception {
    processUnordered(key, () -> controller.syncPointRequestWithCallback(record, false));
  }

  /** Runs a record at once, whoever holds its key. */
  void processUnordered(int key, ThrowingRunnable<Exception> record) throws Exception {
    RecordContext<Integer> context = controller.buildContext(record, key);
    context.retain();
    controller.setCurrentContext(context);
    record.run();
    context.release();
  }

  /** Runs the mail that is there, as a task does between two records. */
  void runMail() {
    for (int waiting = mailbox.size(); waiting > 0; waiting--) {
      mail.tryYield();
    }
  }

  int inFlight() {
    return controller.getInFlightRecordNum();
  }

  /** What an operator does before a watermark or a barrier. */
  void drain() {
    controller.drainInflightRecords(0);
  }

  List<KeyedStateHandle> snapshot() throws Exception {
    var snapshot =
        backend.snapshot(
            1,
            1,
            new MemCheckpointStreamFactory(64 << 20),
            CheckpointOptions.forCheckpointWithDefaultLocation());
    snapshot.run();
    return List.of(snapshot.get().getJobManagerOwnedSnapshot());
  }

  /** Also fails if the backend has not given back its managed memory. */
  @Override
  public void close() throws Exception {
    mailbox.close();
    IOUtils.closeAll(controller, backend, backend::dispose, environment);
  }
}
