package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.runner.Benchmark;
import io.spillway.benchmark.runner.Contender;
import io.spillway.benchmark.runner.Figure;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Peer;
import io.spillway.benchmark.runner.Premise;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.sql.SqlJobs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL queries whose state keeps its size, and is all in use. */
public final class SqlBenchmark implements Suite {
  private static final int SMALL_HEAP_MEGABYTES = 192;
  private static final int AMPLE_HEAP_MEGABYTES = 3_072;

  /** In a smaller heap, Flink itself would not leave 70% for state. */
  private static final int FITTING_HEAP_MEGABYTES = 1_024;

  private static final int MANAGED_MEGABYTES = 512;
  private static final int CHECKPOINT_SECONDS = 10;

  /** How far the size of state may be from what a scenario says. */
  private static final double TOLERANCE = 0.1;

  /** Creates the suite; each trial's JVM calls this. */
  public SqlBenchmark() {}

  /** Takes the options of {@link Benchmark}. Fills take long, so one round is the default. */
  public static void main(String[] args) throws Exception {
    Benchmark.run(
        new SqlBenchmark(),
        Stream.concat(Stream.of("--rounds=1"), Arrays.stream(args)).toArray(String[]::new));
  }

  @Override
  public List<Scenario> scenarios() {
    List<Scenario> scenarios = new ArrayList<>();
    for (Query query : Query.values()) {
      Scenario.Builder scenario = beyondTheHeap(query);
      if (query == Query.JOIN || query == Query.INTERVAL_JOIN) {
        scenario.target(Peer.HASHMAP, 0.8).target(Peer.BEST_DISK, 3);
      }
      scenarios.add(scenario.build());
    }
    for (Query query : List.of(Query.GROUP_AGGREGATE, Query.JOIN)) {
      scenarios.add(withinTheHeap(query, 45, 1.0));
      scenarios.add(withinTheHeap(query, 70, 0.85));
    }
    return scenarios;
  }

  @Override
  public List<Goal> goals() {
    List<String> names =
        Arrays.stream(Query.values()).map(Query::toString).collect(Collectors.toList());
    return List.of(
        Goal.geometricMean("SQL at 4x the heap", names, Peer.HASHMAP, 0.8),
        Goal.geometricMean("SQL at 4x the heap", names, Peer.BEST_DISK, 2));
  }

  private static Scenario.Builder beyondTheHeap(Query query) {
    Sizes sizes =
        new Sizes(
            query.lapFor(4 * SMALL_HEAP_MEGABYTES),
            SMALL_HEAP_MEGABYTES,
            AMPLE_HEAP_MEGABYTES,
            MANAGED_MEGABYTES);
    return scenario(query.toString(), query, "4x", 4, sizes)
        .beside(Contender.HASHMAP)
        .target(Peer.BEST_DISK, 1.0)
        .given(Premise.MOSTLY_SPILLED)
        .given(
            Premise.ofSpillway(
                "spilled records as bytes, in heaps",
                0.75,
                4,
                run -> run.get(Figure.SPILLED_BYTES) / (SMALL_HEAP_MEGABYTES << 20)));
  }

  private static Scenario withinTheHeap(Query query, int percent, double target) {
    Sizes sizes =
        new Sizes(
            query.lapFor(FITTING_HEAP_MEGABYTES * percent / 100),
            FITTING_HEAP_MEGABYTES,
            FITTING_HEAP_MEGABYTES,
            MANAGED_MEGABYTES);
    double heaps = percent / 100.0;
    return scenario(query + "-" + percent, query, percent + "% of", heaps, sizes)
        // On two cores, the compiler is busy with these jobs for the first half minute.
        .seconds(3 * CHECKPOINT_SECONDS, 2 * CHECKPOINT_SECONDS)
        .target(Peer.HASHMAP, target)
        .given(
            Premise.ofSpillway(
                "state in both tiers by the gauges, in heaps",
                heaps * 2 / 3,
                heaps * 3 / 2,
                run ->
                    (run.get(Figure.HEAP_BYTES) + run.get(Figure.SPILLED_BYTES))
                        / (FITTING_HEAP_MEGABYTES << 20)))
        .build();
  }

  private static Scenario.Builder scenario(
      String name, Query query, String share, double heaps, Sizes sizes) {
    String title = "SQL " + query + " at " + share + " the heap";
    Scenario.Builder scenario =
        Scenario.of(name, title, new QueryWorkload(query), sizes)
            .given(Premise.stateInHeaps(heaps * (1 - TOLERANCE), heaps * (1 + TOLERANCE)))
            .checkpointEvery(CHECKPOINT_SECONDS)
            // The first checkpoint, a full one, starts with the warm-up, and the second is timed.
            .seconds(CHECKPOINT_SECONDS - 1, CHECKPOINT_SECONDS);
    SqlJobs.SETTINGS.forEach(scenario::setting);
    return scenario;
  }
}
