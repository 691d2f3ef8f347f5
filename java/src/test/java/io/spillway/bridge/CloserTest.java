package io.spillway.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CloserTest {
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  @Test
  void taskEndsWhileTheDiskHangsAndTheStoreClosesLater() throws Exception {
    CompletableFuture<Boolean> disk = new CompletableFuture<>();

    Closer.close("a task", () -> closed.complete(disk.join()), Duration.ofMillis(20));

    assertThat(closed).isNotDone();
    disk.complete(true);
    assertThat(closed.get(1, TimeUnit.MINUTES)).isTrue();
  }

  @Test
  void cancelledTaskStillWaitsForASoundDiskAndKeepsItsInterrupt() {
    Thread.currentThread().interrupt();

    Closer.close(
        "a task",
        () -> {
          LockSupport.parkNanos(50_000_000);
          closed.complete(true);
        },
        Duration.ofMinutes(1));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(closed).isDone();
  }
}
