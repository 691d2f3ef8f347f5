package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.spillway.BatchSender;
import io.spillway.BatchingSink;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.util.function.RunnableWithException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The batching sink with a destination that is slow, fails or hangs. */
@Timeout(60)
class SinkFailureTest {
  private static final IOException OUTAGE = new IOException("The server is down");

  @Test
  void aFullRingHoldsTheTaskBackAndSoDoesAFlush() throws Exception {
    Semaphore sends = new Semaphore(0);
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxRecords(2), it -> sends.acquire())) {
      sink.write(0, 4);
      Blocked write = new Blocked(() -> sink.write(4, 5));
      sends.release(2);
      write.task.get();

      Blocked flush = new Blocked(sink::flush);
      assertThat(List.of(sink.attempts.take(), sink.attempts.take(), sink.attempts.take()))
          .containsExactly(List.of(0, 1), List.of(2, 3), List.of(4));
      flush.awaitWaiting();
      sends.release();
      flush.task.get();
    }
  }

  @Test
  void eachBatchHasItsOwnRetries() throws Exception {
    try (SinkSubtask sink =
        new SinkSubtask(
            it -> it.maxRecords(2).retries(2, Duration.ofMillis(1)),
            it -> failIf(it.attempts.size() % 3 != 0))) {
      sink.write(0, 3);
      sink.flush();
      List<Integer> first = List.of(0, 1);
      List<Integer> second = List.of(2);
      assertThat(sink.attempts).containsExactly(first, first, first, second, second, second);
    }
  }

  @Test
  void afterTheLastRetryNoCheckpointPassesAndAnIdleTaskFails() throws Exception {
    try (SinkSubtask sink =
        new SinkSubtask(it -> it.maxRecords(2).retries(1, Duration.ZERO), it -> failIf(true))) {
      sink.write(0, 2);
      assertThatThrownBy(sink.mailbox::yield).hasRootCause(OUTAGE);
      assertThatThrownBy(sink::flush)
          .hasMessageContainingAll("2 records", "2 attempts", "server is down", "retries");
      assertThatThrownBy(() -> sink.write(2, 3)).hasRootCause(OUTAGE);
      assertThat(sink.attempts).hasSize(2);
    }
  }

  @Test
  void anErrorIsNotRetriedAndEndsABlockedWrite() throws Exception {
    try (SinkSubtask sink =
        new SinkSubtask(
            it -> it.maxRecords(1),
            it -> {
              throw new NoClassDefFoundError("Driver");
            })) {
      assertThatThrownBy(() -> sink.write(0, 3)).hasCauseInstanceOf(NoClassDefFoundError.class);
      assertThat(sink.attempts).hasSize(1);
    }
  }

  @Test
  void aReserveOutOfRangeFailsTheTask() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxRecords(4).adjustment(lap -> 4))) {
      sink.write(0, 4);
      assertThatThrownBy(sink::flush).hasMessageContainingAll("reserve of 4", "0 to 3");
    }
  }

  @Test
  void cancellingEndsAWaitForARetry() throws Exception {
    AtomicReference<Thread> courier = new AtomicReference<>();
    SinkSubtask sink =
        new SinkSubtask(
            it -> it.maxRecords(1).retries(1, Duration.ofDays(1)),
            it -> {
              courier.set(Thread.currentThread());
              failIf(true);
            });
    cancelWhileSending(sink);
    courier.get().join();
    assertThat(sink.attempts).isEmpty();
  }

  @Test
  void cancellingClosesASenderThatIgnoresItsInterruption() throws Exception {
    AtomicReference<Thread> courier = new AtomicReference<>();
    SinkSubtask sink =
        new SinkSubtask(
            it -> it.maxRecords(1).retries(5, Duration.ZERO),
            it -> {
              courier.set(Thread.currentThread());
              while (it.senderClosed.getCount() > 0) {
                Thread.interrupted();
                Thread.yield();
              }
              failIf(true);
            });
    cancelWhileSending(sink);
    courier.get().join();
    assertThat(sink.attempts).isEmpty();
  }

  @Test
  void aSenderThatCannotOpenIsClosed() throws Exception {
    Unreachable sender = new Unreachable();
    try (SinkSubtask other = new SinkSubtask(it -> it)) {
      assertThatThrownBy(() -> BatchingSink.builder(sender).build().createWriter(other.context()))
          .hasMessageContaining("could not start")
          .hasCause(OUTAGE);
    }
    assertThat(sender.closed).isTrue();
  }

  /** As Flink does it: the task's thread is interrupted, and then closes the writer. */
  private static void cancelWhileSending(SinkSubtask sink) throws Exception {
    sink.write(0, 2);
    assertThat(sink.attempts.take()).containsExactly(0);
    Blocked flush = new Blocked(sink::flush);
    flush.thread.interrupt();
    assertThatThrownBy(flush.task::get).hasCauseInstanceOf(InterruptedException.class);

    Thread.currentThread().interrupt();
    sink.close();
    assertThat(Thread.interrupted()).isTrue();
    sink.senderClosed.await();
  }

  private static void failIf(boolean down) throws IOException {
    if (down) {
      throw OUTAGE;
    }
  }

  /** A call on another thread, which has come to wait. */
  private static final class Blocked {
    final FutureTask<Void> task;
    final Thread thread;

    Blocked(RunnableWithException call) throws InterruptedException {
      task =
          new FutureTask<>(
              () -> {
                call.run();
                return null;
              });
      thread = new Thread(task);
      thread.start();
      awaitWaiting();
    }

    void awaitWaiting() throws InterruptedException {
      while (thread.getState() != Thread.State.WAITING) {
        assertThat(task).isNotDone();
        Thread.sleep(1);
      }
    }
  }

  private static final class Unreachable implements BatchSender<int[]> {
    private static final long serialVersionUID = 1L;

    boolean closed;

    @Override
    public void open(WriterInitContext context) throws IOException {
      throw OUTAGE;
    }

    @Override
    public void send(List<int[]> batch) {}

    @Override
    public void close() {
      closed = true;
    }
  }
}
