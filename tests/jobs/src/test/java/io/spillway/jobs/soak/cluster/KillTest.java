package io.spillway.jobs.soak.cluster;

import static io.spillway.jobs.soak.cluster.RemoteLedger.Placement.IN_LIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.recovery.Plan;
import io.spillway.jobs.recovery.Settings;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One of two TaskManagers that share a directory for spill files gets SIGKILL. */
@OnCluster
class KillTest {
  /** The full size is five times the two heaps. */
  private static final Plan PLAN =
      new Plan(Sizes.of("accounts", 12_000, 160_000), 8_192, 2_048, 64);

  @TempDir Path work;
  @TempDir Path spills;

  @Test
  void survivorTakesOverWithExactStateAndDeletesTheVictimsFiles(Session session) throws Exception {
    Settings settings =
        new Settings(work.resolve("checkpoints"), 2)
            .with("state.backend.spillable.mode", Sizes.FULL ? "auto" : "random")
            .with("state.backend.spillable.dirs", spills)
            // Any sooner, Flink may not know of the death yet, and deploy to the dead process.
            .with("restart-strategy.fixed-delay.delay", "10 s");
    try (TaskManager survivor = TaskManager.small(session, work, Map.of());
        TaskManager victim = TaskManager.small(session, work, Map.of())) {
      survivor.awaitRegistration();
      victim.awaitRegistration();
      try (RemoteLedger job = new RemoteLedger(session, work, PLAN, settings, IN_LIB)) {
        job.runTo(PLAN.endOf(0)).checkpoint().runTo(PLAN.endOf(2)).checkpoint();
        job.runTo(PLAN.endOf(4));
        Set<Path> orphans = victim.spillFiles();
        assertThat(orphans).isNotEmpty().allSatisfy(file -> assertThat(file).exists());
        assertThat(survivor.spillFiles()).isNotEmpty();
        long orphanBytes = orphans.stream().mapToLong(file -> file.toFile().length()).sum();

        victim.kill();
        job.awaitRestart().awaitRunning();

        assertThat(orphans).allSatisfy(file -> assertThat(file).doesNotExist());
        job.audit();
        Await.untilAsserted(() -> assertThat(spills).isEmptyDirectory());
        System.out.printf(
            "%sExact state of %d accounts after SIGKILL, and the victim's %d MB of files deleted%n",
            Sizes.RESULT, PLAN.accounts, orphanBytes >> 20);
      }
    }
  }
}
