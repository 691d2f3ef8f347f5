package io.spillway.jobs.soak.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import io.spillway.jobs.soak.cluster.RemoteLedger.Placement;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A job that has ended leaves neither its class loader nor a copy of the native library. Each job
 * ends while the next one runs, so that whatever the two share has to let go of the first.
 */
@OnCluster
class ClassLoaderTest {
  private static final int SUBMISSIONS = Sizes.of("submissions", 2, 10);

  /** A little more than a slot's managed memory. */
  private static final Plan PLAN = new Plan(1_000, 32_768, 2_048, 2_048);

  private final Session session;

  @TempDir Path work;

  ClassLoaderTest(Session session) {
    this.session = session;
  }

  @Test
  void loadersAndLibrariesGoWithTheirJobs() throws Exception {
    try (TaskManager taskManager = TaskManager.small(session, work, Map.of())) {
      submitInARow(taskManager, Placement.IN_THE_JOBS_JAR);
      awaitCounts(taskManager, 0, 0);
      submitInARow(taskManager, Placement.IN_LIB);
      awaitCounts(taskManager, 0, 1);
    }
    System.out.printf(
        "%s%d jobs with Spillway in their jar and %<d with it in lib left no class loader, and no"
            + " library but that of lib%n",
        Sizes.RESULT, SUBMISSIONS);
  }

  private void submitInARow(TaskManager taskManager, Placement placement) throws Exception {
    RemoteLedger job = submit(placement);
    try {
      for (int submitted = 1; submitted < SUBMISSIONS; submitted++) {
        try (RemoteLedger older = job) {
          job = submit(placement);
          assertThat(libraries(taskManager)).isEqualTo(placement == Placement.IN_LIB ? 1 : 2);
          finish(older, taskManager);
        }
        awaitCounts(taskManager, 1, 1);
      }
      finish(job, taskManager);
    } finally {
      job.close();
    }
  }

  private RemoteLedger submit(Placement placement) throws Exception {
    Settings settings =
        new Settings(work.resolve("checkpoints"), 1).with("state.backend.spillable.mode", "random");
    return new RemoteLedger(session, work, PLAN, settings, placement);
  }

  private static void finish(RemoteLedger job, TaskManager taskManager) throws Exception {
    job.runTo(PLAN.endOf(0)).checkpoint().failOver().awaitRunning();
    assertThat(taskManager.spillFiles()).isNotEmpty();
    job.audit();
  }

  private static void awaitCounts(TaskManager taskManager, long loaders, int libraries)
      throws Exception {
    Await.untilAsserted(
        () -> {
          assertThat(taskManager.classLoadersOfJobs())
              .as("class loaders of jobs")
              .isEqualTo(loaders);
          assertThat(libraries(taskManager)).as("copies of the library").isEqualTo(libraries);
        });
  }

  private static int libraries(TaskManager taskManager) throws Exception {
    return taskManager.mappedFiles(System.mapLibraryName("spillway")).size();
  }
}
