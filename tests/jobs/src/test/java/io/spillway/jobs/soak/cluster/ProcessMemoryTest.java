package io.spillway.jobs.soak.cluster;

import static io.spillway.jobs.harness.Reading.megabytes;
import static io.spillway.jobs.soak.cluster.RemoteLedger.Placement.IN_LIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A TaskManager stays inside its process size through a burst, a checkpoint, a savepoint, and a
 * restore from each. Pages of files do not count, because the system can take them back.
 */
@OnCluster
class ProcessMemoryTest {
  private static final String PROCESS_SIZE = "taskmanager.memory.process.size";
  private static final String MANAGED_SIZE = "taskmanager.memory.managed.size";
  private static final int TIMES_THE_HEAP = Sizes.of("heaps", 4, 10);
  private static final int VALUE_BYTES = 8192;
  private static final int ENTRY_BYTES = 2048;
  private static final long FALLBACK_BYTES = 32 << 20;
  private static final long LEAST_INDEX_BYTES_PER_KEY = 10;

  private final Session session;
  private final Map<String, String> settings = new HashMap<>();

  @TempDir Path work;

  ProcessMemoryTest(Session session) {
    this.session = session;
  }

  /** The full size is the one that Flink ships with, and the small one about its least. */
  @Test
  void defaultSplit() throws Exception {
    settings.put(PROCESS_SIZE, Sizes.of("process", 1000, 1728) + "m");
    burstOfLargeValues("Default split", split().getManagedMemorySize().getBytes());
  }

  @Test
  @Tag("long")
  void noManagedMemory() throws Exception {
    settings.put(PROCESS_SIZE, "800m");
    settings.put(MANAGED_SIZE, "0m");
    burstOfLargeValues("No managed memory", FALLBACK_BYTES);
  }

  @Test
  @Tag("long")
  void indexOfFourTimesTheManagedMemory() throws Exception {
    settings.put(PROCESS_SIZE, "800m");
    settings.put(MANAGED_SIZE, "4m");
    long managedBytes = split().getManagedMemorySize().getBytes();
    Plan plan = new Plan(Sizes.of("accounts", 0, 560_000), 8, 8, 8);

    long keys = 4 * managedBytes / LEAST_INDEX_BYTES_PER_KEY;
    run("Large index", plan, managedBytes, job -> awaitGauge(job, "spilledEntries", keys));
  }

  private void burstOfLargeValues(String name, long budgetBytes) throws Exception {
    long bytes = TIMES_THE_HEAP * split().getJvmHeapMemorySize().getBytes();
    // The margin stands for what stays on the heap, and for the accounts that are deleted.
    long accounts = (bytes + bytes / TIMES_THE_HEAP) / (VALUE_BYTES + ENTRY_BYTES);
    Plan plan = new Plan((int) (accounts / 20 * 20), VALUE_BYTES, ENTRY_BYTES, 8);
    run(name, plan, budgetBytes, job -> awaitGauge(job, "spilledBytes", bytes));
  }

  private void run(
      String name, Plan plan, long budgetBytes, ThrowingConsumer<RemoteLedger, Exception> isLarge)
      throws Exception {
    Settings fresh = new Settings(work.resolve("checkpoints"), 1);
    long peakManagedBytes;
    long spilledBytes;
    long spilledEntries;
    long peakBytes;
    try (TaskManager taskManager = new TaskManager(session, work, settings);
        Peak anonymous = new Peak(5, taskManager::anonymousBytes)) {
      Path savepoint;
      try (RemoteLedger job = new RemoteLedger(session, work, plan, fresh, IN_LIB);
          Peak managed = new Peak(100, () -> job.gauge("managedMemoryBytes"))) {
        isLarge.accept(job.runTo(plan.endOf(0)).checkpoint());
        awaitGauge(job, "managedMemoryBytes", budgetBytes * 3 / 4);
        awaitGauge(job, "fileBytes", budgetBytes);
        spilledBytes = job.gauge("spilledBytes");
        spilledEntries = job.gauge("spilledEntries");
        savepoint =
            job.runTo(plan.endOf(1)).failOver().awaitRunning().runTo(plan.endOf(2)).savepoint();
        peakManagedBytes = managed.get();
      }
      try (RemoteLedger job = new RemoteLedger(session, work, plan, fresh.from(savepoint), IN_LIB);
          Peak managed = new Peak(100, () -> job.gauge("managedMemoryBytes"))) {
        job.audit();
        peakManagedBytes = Math.max(peakManagedBytes, managed.get());
      }
      peakBytes = anonymous.get();
    }

    long processBytes = split().getTotalProcessMemorySize().getBytes();
    System.out.printf(
        "%s%s: %d MB in %d entries spilled from a heap of %d MB. Peak anonymous memory %d MB of"
            + " %d, and in the store %d MB of %d%n",
        Sizes.RESULT,
        name,
        megabytes(spilledBytes),
        spilledEntries,
        split().getJvmHeapMemorySize().getMebiBytes(),
        megabytes(peakBytes),
        megabytes(processBytes),
        megabytes(peakManagedBytes),
        megabytes(budgetBytes));
    assertThat(peakBytes)
        .as("peak anonymous memory")
        .isBetween(split().getJvmHeapMemorySize().getBytes() + budgetBytes / 2, processBytes);
    assertThat(peakManagedBytes).as("peak of managedMemoryBytes").isLessThanOrEqualTo(budgetBytes);
  }

  private TaskExecutorProcessSpec split() {
    return TaskExecutorProcessUtils.processSpecFromConfig(Configuration.fromMap(settings));
  }

  private static void awaitGauge(RemoteLedger job, String name, long least) throws Exception {
    Await.untilAsserted(() -> assertThat(job.gauge(name)).as(name).isGreaterThanOrEqualTo(least));
  }
}
