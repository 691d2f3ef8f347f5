package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.apache.flink.util.ExceptionUtils;
import org.slf4j.event.Level;

/** Checks what a fault leaves behind: views, files, threads, and the job's data in messages. */
final class Traces {
  /** Is in every key, namespace, map key and value of the tests of faults. */
  static final String SECRET = "s3cret";

  private Traces() {}

  /** Catches all of Spillway's lines, for an instance field with {@code RegisterExtension}. */
  static LoggerAuditingExtension newLog() {
    return new LoggerAuditingExtension("io.spillway", Level.DEBUG);
  }

  static void assertNoSecret(LoggerAuditingExtension log) {
    assertThat(log.getMessages())
        .anyMatch(line -> line.startsWith("Spillway started"))
        .noneMatch(line -> line.contains(SECRET));
    log.getEvents().stream()
        .map(event -> event.getThrown())
        .filter(Objects::nonNull)
        .forEach(Traces::assertNoSecret);
  }

  static void assertNoSecret(Throwable failure) {
    assertThat(ExceptionUtils.stringifyException(failure)).doesNotContain(SECRET);
  }

  /** A view that is still open keeps its store's native memory, and nothing else shows that. */
  static void closeAndAssertNoView(Operator operator) throws Exception {
    List<Collection<?>> views = new ArrayList<>();
    for (Subtask subtask : operator.subtasks) {
      views.add(subtask.views());
    }
    operator.close();
    views.forEach(open -> assertThat(open).as("open views").isEmpty());
  }

  static void assertNoFileOrThread(Path spillDirectory) throws InterruptedException {
    assertThat(spillDirectory).isEmptyDirectory();
    assertNoThread();
  }

  static void assertNoThread() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().matches("spillway-(restore|download|takeover|upload).*")) {
        thread.join(60_000);
        assertThat(thread.isAlive()).as(thread.getName()).isFalse();
      }
    }
  }
}
