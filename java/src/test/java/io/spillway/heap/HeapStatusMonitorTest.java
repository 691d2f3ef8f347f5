package io.spillway.heap;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.bridge.NativeLibrary;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeapStatusMonitorTest {
  @TempDir Path scratch;

  private static List<Thread> monitorThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("spillway-heap-monitor"))
        .collect(Collectors.toList());
  }

  @Test
  void oneDaemonThreadServesAllLeasesAndEndsWithTheLast() throws Exception {
    NativeLibrary.load(scratch);
    HeapStatusMonitor.Lease first = HeapStatusMonitor.acquire(60_000);
    HeapStatusMonitor.Lease second = HeapStatusMonitor.acquire(10);
    assertThat(second.engine()).isSameAs(first.engine());
    assertThat(monitorThreads()).singleElement().matches(Thread::isDaemon);
    Thread thread = monitorThreads().get(0);

    first.close();
    first.close();
    second.schedule(() -> {}, 0).get(1, TimeUnit.MINUTES);
    second.close();

    thread.join(60_000);
    assertThat(thread.isAlive()).isFalse();
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void theCanaryDiesOnlyOnceItWasDroppedAndTheHeapWasMarked() throws InterruptedException {
    OldGenCanary canary = new OldGenCanary();
    for (int collection = 0; collection < 24; collection++) {
      assertThat(canary.markingEnded()).isFalse();
    }
    System.gc();
    assertThat(canary.markingEnded()).isFalse();
    System.gc();
    boolean ended = false;
    // The JVM queues the dead canary a moment after the collection.
    for (int tries = 0; tries < 10_000 && !ended; tries++) {
      Thread.sleep(1);
      ended = canary.markingEnded();
    }
    assertThat(ended).isTrue();
  }
}
