package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each I/O call of an upload and of a restore fails in turn. */
class StorageFaultTest {
  private static final int KEYS = 2;

  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();
  @TempDir private Path spillDirectory;
  @TempDir private Path checkpoints;

  private long nowMs;

  private final Setup setup =
      Setup.shared().filter(each -> each.mode.equals("random")).findAny().orElseThrow();
  private final Shape shape =
      Shape.USUAL
          .withKeys(KeyType.TRAPPED)
          .withMaxParallelism(1)
          .withManagedBytes(64 << 10)
          .withClock(() -> nowMs);
  private final TrappedStorage storage = new TrappedStorage();

  @AfterEach
  void assertNothingIsLeft() throws Exception {
    Trap.STORAGE.set(0);
    assertThat(storage.open).isEmpty();
    Traces.assertNoFileOrThread(spillDirectory);
    Traces.assertNoSecret(log);
  }

  @ParameterizedTest(name = "incremental={0}")
  @ValueSource(booleans = {true, false})
  void aFailedUploadFailsOnlyItsCheckpoint(boolean incremental) throws Exception {
    Coordinator coordinator = new Coordinator(checkpoints, 1);
    try (Twins twins = newTwins(config(incremental))) {
      coordinator.take(twins.tested());
      int faults = 0;
      for (boolean failed = true; failed; ) {
        nowMs += 500;
        twins.run(2);
        List<Path> files = coordinator.files();
        Coordinator.Checkpoint attempt =
            coordinator.trigger(twins.tested(), CheckpointType.CHECKPOINT, storage::writing);
        Trap.STORAGE.set(++faults);
        Throwable failure = catchThrowable(attempt::write);
        failed = Trap.STORAGE.hasSprung();
        Trap.STORAGE.set(0);
        if (failed) {
          assertThat(failure).as("fault %d", faults).matches(Trap::caused);
          Traces.assertNoSecret(failure);
          assertThat(coordinator.files()).containsExactlyInAnyOrderElementsOf(files);
          assertThat(storage.open).isEmpty();
        }
        coordinator.abort(attempt);
        // Flink need not tell the task.
        if (faults % 2 == 0) {
          twins.tested().abort(attempt.id);
        }
        twins.assertRestoresTo(coordinator.take(twins.tested()).handles, twins.expectedContents());
      }
      assertThat(faults).isGreaterThan(10);
      Traces.closeAndAssertNoView(twins.tested());
    }
    coordinator.discardAll();
    assertThat(coordinator.files()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"chain", "canonical", "hashmap"})
  void aFailedRestoreNamesItsFileAndCanBeRepeated(String format) throws Exception {
    Coordinator coordinator = new Coordinator(checkpoints, 1);
    try (Twins twins = newTwins(config(true))) {
      coordinator.take(twins.tested());
      twins.run(5);
      if (format.equals("hashmap")) {
        twins.restart(
            twins.tested().savepoint(SavepointFormatType.CANONICAL), Backends.hashmap(), 1);
      }
      List<KeyedStateHandle> intact =
          format.equals("canonical")
              ? twins.tested().savepoint(SavepointFormatType.CANONICAL).write()
              : coordinator.take(twins.tested()).handles;
      List<KeyedStateHandle> trapped = List.of(storage.reading(intact.get(0)));
      int faults = 0;
      for (boolean failed = true; failed; ) {
        Trap.STORAGE.set(++faults);
        Throwable failure =
            catchThrowable(() -> new Operator(config(true), shape, 1, trapped).close());
        failed = Trap.STORAGE.hasSprung();
        if (failed) {
          assertThat(failure)
              .as("fault %d", faults)
              .matches(Trap::caused)
              .hasMessageContainingAll("checkpoint file", "could not be read");
          Traces.assertNoSecret(failure);
          // The threads that fetch files must have ended before the next count begins.
          Traces.assertNoThread();
          assertThat(storage.open).isEmpty();
        }
      }
      Trap.STORAGE.set(0);
      assertThat(faults).isGreaterThan(5);
      twins.assertRestoresTo(trapped, twins.expectedContents());
    }
  }

  @Test
  void aCheckpointThatMeetsTheTasksCancellationKeepsNothing() throws Exception {
    try (Twins twins = newTwins(config(true))) {
      twins.tested().subtasks.get(0).backend.close();
      assertThatThrownBy(twins.tested()::checkpoint).isInstanceOf(IOException.class);
      Traces.closeAndAssertNoView(twins.tested());
    }
  }

  @Test
  void aSavepointThatFlinkDropsUnreadKeepsNothing() throws Exception {
    try (Twins twins = newTwins(config(true))) {
      twins.tested().subtasks.get(0).backend.savepoint();
      Traces.closeAndAssertNoView(twins.tested());
    }
  }

  @Test
  void abortingACheckpointDoesNotWaitForAWriteThatHangs() throws Exception {
    try (Twins twins = newTwins(config(true))) {
      PendingSnapshot snapshot =
          twins.tested().snapshot(CheckpointType.CHECKPOINT, 1, storage.writing(Operator.STORAGE));
      CompletableFuture<Void> hanging = new CompletableFuture<>();
      CompletableFuture<String> woken = new CompletableFuture<>();
      // The first call opens the stream.
      Trap.STORAGE.set(
          0,
          call -> {
            if (call == 2) {
              hanging.complete(null);
              woken.completeOnTimeout("by the timeout", 1, TimeUnit.MINUTES).join();
            }
          });
      Future<?> written = snapshot.writeInBackground();
      hanging.get(1, TimeUnit.MINUTES);

      twins.tested().abort(1);

      assertThat(woken.complete("by the test")).isTrue();
      catchThrowable(written::get);
      Collection<?> views = twins.tested().subtasks.get(0).views();
      twins.tested().idleUntil(() -> views.isEmpty() && storage.open.isEmpty());
      Traces.closeAndAssertNoView(twins.tested());
    }
  }

  private Twins newTwins(Configuration config) throws Exception {
    Twins twins = new Twins(setup, config, shape, TrappedRun.scripts(true)).withKeys(KEYS);
    twins.run(20);
    return twins;
  }

  private Configuration config(boolean incremental) {
    Configuration config = incremental ? setup.incrementalConfig() : setup.config();
    config.setString(Backends.PREFIX + "dirs", spillDirectory.toString());
    return config;
  }
}
