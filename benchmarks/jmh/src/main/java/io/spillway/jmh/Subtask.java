package io.spillway.jmh;

import static org.apache.flink.util.Preconditions.checkState;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import org.apache.flink.streaming.runtime.tasks.StreamTaskActionExecutor;
import org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;

/** A keyed backend with a task's managed memory and mailbox. The thread that makes it owns it. */
final class Subtask {
  private static final int KEY_GROUPS = 128;

  final CheckpointableKeyedStateBackend<Long> backend;

  private final Contender contender;
  private final Gauges gauges = new Gauges();
  private final TaskMailboxImpl mailbox = new TaskMailboxImpl(Thread.currentThread());
  private final MailboxExecutor mail =
      new MailboxExecutorImpl(mailbox, 0, StreamTaskActionExecutor.IMMEDIATE);
  private final Path directory;
  private final MockEnvironment environment;
  private long key;
  private long pass;

  Subtask(Contender contender, int managedMegabytes, Map<String, String> settings)
      throws Exception {
    this.contender = contender;
    Configuration config = contender.configuration(settings);
    directory = Files.createTempDirectory("spillway-jmh-");
    environment =
        MockEnvironment.builder()
            .setManagedMemorySize((long) managedMegabytes << 20)
            .setTaskManagerRuntimeInfo(
                new TestingTaskManagerRuntimeInfo(config, directory.toFile()))
            .build();
    environment.setMainMailboxExecutor(mail);
    try (CloseableRegistry restoreStreams = new CloseableRegistry()) {
      backend =
          StateBackendLoader.loadStateBackendFromConfig(config, getClass().getClassLoader(), null)
              .createKeyedStateBackend(
                  new KeyedStateBackendParametersImpl<>(
                      environment,
                      environment.getJobID(),
                      "benchmark",
                      LongSerializer.INSTANCE,
                      KEY_GROUPS,
                      KeyGroupRange.of(0, KEY_GROUPS - 1),
                      environment.getTaskKvStateRegistry(),
                      TtlTimeProvider.DEFAULT,
                      gauges,
                      List.of(),
                      restoreStreams));
    }
  }

  <S extends State> S state(StateDescriptor<S, ?> descriptor) throws Exception {
    return backend.getPartitionedState(
        VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
  }

  /** Starts a record. Its key is a new object, as one that came over the network is. */
  void visit(long key, long pass) {
    this.key = key;
    this.pass = pass;
    backend.setCurrentKey(key);
  }

  long key() {
    return key;
  }

  /** Which pass over the keys this record belongs to. The fill is pass 0. */
  long pass() {
    return pass;
  }

  /**
   * A value to write. It differs from the key's last, since Spillway drops a write that changes
   * nothing, and is too large for the JVM's cache of boxes.
   */
  long freshNumber() {
    return 1000 + key + pass;
  }

  /** Runs the mail that is waiting, as a task does between records. */
  void runMail() {
    if (mailbox.hasMail()) {
      for (int waiting = mailbox.size(); waiting > 0; waiting--) {
        mail.tryYield();
      }
    }
  }

  /** Throws unless the state is where the contender should have it. */
  void verifyPlacement() {
    checkState(
        contender == Contender.HASHMAP || environment.getMemoryManager().availableMemory() == 0,
        "%s does not use the slot's managed memory.",
        contender.backend);
    if (contender.isSpillway()) {
      contender.placement.verify(gauges::read);
    }
  }

  void close() throws Exception {
    IOUtils.closeAll(
        mailbox::close,
        backend,
        backend::dispose,
        environment,
        () -> FileUtils.deleteDirectory(directory.toFile()));
  }
}
