package io.spillway.benchmark.disk;

import io.spillway.benchmark.runner.Contender;
import io.spillway.benchmark.runner.Figure;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Peer;
import io.spillway.benchmark.runner.Premise;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.runner.Workload;
import io.spillway.benchmark.sql.SqlJobs;
import java.util.List;

/** The scenarios in which reads overlap: State V2 and firing windows, mostly beyond memory. */
public final class DiskSuite implements Suite {
  private static final int FREE_MEGABYTES = 4096;

  /** Flink's default process size has 512 MB of heap and as much of managed memory. */
  private static final Sizes SMALL_VALUES = new Sizes(24_500_000, 512, 20_480, 512);

  private static final Sizes LARGE_VALUES = new Sizes(6_400_000, 512, 20_480, 512);

  /** Creates the suite. */
  public DiskSuite() {}

  @Override
  public List<Scenario> scenarios() {
    return List.of(
        Scenario.of(
                "async-heap",
                "State V2, 512-byte values on the heap",
                new AsyncValues(),
                new Sizes(500_000, 2048, 2048, 512))
            .target(Peer.HASHMAP, 1.0)
            .given(Premise.NOTHING_SPILLED)
            .seconds(10, 10)
            .onRequest()
            .build(),
        beyondMemory("async-disk", "State V2, 512-byte values", new AsyncValues(), SMALL_VALUES)
            .beside(Contender.FORST)
            .seconds(30, 30)
            .build(),
        windows("window-disk", "A tumbling window as it fires", FiringWindows.REDUCE),
        windows("window-join-disk", "A window join as it fires", FiringWindows.JOIN),
        query("async-aggregate-disk", "An async SQL aggregate", AsyncQuery.AGGREGATE),
        query("async-join-disk", "An async SQL join", AsyncQuery.JOIN));
  }

  @Override
  public List<Goal> goals() {
    return List.of(
        Goal.atLeast(
            3,
            "`async-disk` over `disk`, which is the same through the synchronous API",
            results ->
                results.rate("async-disk", Contender.SPILLWAY)
                    / results.rate("disk", Contender.SPILLWAY)),
        overForSt("async-disk", 3),
        overForSt("async-aggregate-disk", 2),
        overForSt("async-join-disk", 2));
  }

  /** All of a window may have fired in half a minute. */
  private static Scenario windows(String name, String what, Workload workload) {
    return beyondMemory(name, what, workload, LARGE_VALUES)
        .target(Peer.BEST_DISK, 3)
        .seconds(5, 15)
        .build();
  }

  private static Scenario query(String name, String what, Workload workload) {
    Scenario.Builder scenario =
        beyondMemory(name, what, workload, LARGE_VALUES).beside(Contender.FORST).seconds(30, 30);
    SqlJobs.SETTINGS.forEach(scenario::setting);
    return scenario.build();
  }

  private static Scenario.Builder beyondMemory(
      String name, String what, Workload workload, Sizes sizes) {
    return Scenario.of(name, what + " at 3x free memory", workload, sizes)
        .leavingFree(FREE_MEGABYTES)
        .given(
            Premise.ofSpillway(
                "peak of files over free memory",
                2.9,
                7,
                run -> run.get(Figure.PEAK_DISK_BYTES) / run.get(Figure.FREE_MEMORY_BYTES)))
        .onRequest();
  }

  private static Goal overForSt(String scenario, double times) {
    return Goal.atLeast(
        times,
        "`" + scenario + "` over ForSt",
        results ->
            results.rate(scenario, Contender.SPILLWAY) / results.rate(scenario, Contender.FORST));
  }
}
