package io.spillway.benchmark.sql.nexmarklike;

import io.spillway.benchmark.runner.Benchmark;
import io.spillway.benchmark.runner.Contender;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Peer;
import io.spillway.benchmark.runner.Premise;
import io.spillway.benchmark.runner.Results;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.sql.SqlJobs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL queries with the habits of the Nexmark suite: hot and recent keys, and growing state. */
public final class NexmarkLikeSuite implements Suite {
  private static final int SMALL_HEAP_MEGABYTES = 256;
  private static final int AMPLE_HEAP_MEGABYTES = 4_096;
  private static final int MANAGED_MEGABYTES = 512;

  /** Creates the suite; each trial's JVM calls this. */
  public NexmarkLikeSuite() {}

  /** Takes the options of {@link Benchmark}, with one round as the default. */
  public static void main(String[] args) throws Exception {
    Benchmark.run(
        new NexmarkLikeSuite(),
        Stream.concat(Stream.of("--rounds=1"), Arrays.stream(args)).toArray(String[]::new));
  }

  @Override
  public List<Scenario> scenarios() {
    return Stream.of(false, true)
        .flatMap(
            miniBatch -> Arrays.stream(Query.values()).map(query -> scenario(query, miniBatch)))
        .collect(Collectors.toList());
  }

  @Override
  public List<Goal> goals() {
    List<Goal> goals = new ArrayList<>(goals("Nexmark-like", false));
    goals.addAll(goals("Nexmark-like with mini-batch", true));
    return goals;
  }

  private static List<Goal> goals(String group, boolean miniBatch) {
    List<String> names =
        Arrays.stream(Query.values())
            .map(query -> name(query, miniBatch))
            .collect(Collectors.toList());
    List<Goal> goals = new ArrayList<>();
    goals.add(Goal.geometricMean(group + ", small heap", names, Peer.HASHMAP, 0.9));
    goals.add(Goal.geometricMean(group + ", small heap", names, Peer.BEST_DISK, 2));
    goals.add(
        Goal.geometricMean(
            1.1,
            group + ", equal heaps: geometric mean against `hashmap`",
            names,
            NexmarkLikeSuite::ratioOnEqualHeaps));
    for (String name : names) {
      goals.add(
          Goal.atLeast(
              0.95,
              "`" + name + "`, equal heaps: against `hashmap`",
              results -> ratioOnEqualHeaps(results, name)));
    }
    return goals;
  }

  private static double ratioOnEqualHeaps(Results results, String scenario) {
    return results.rate(scenario, Contender.SPILLWAY_ROOMY)
        / results.rate(scenario, Contender.HASHMAP);
  }

  private static Scenario scenario(Query query, boolean miniBatch) {
    String title = "Nexmark-like: " + query.title + (miniBatch ? ", mini-batch" : "");
    Sizes sizes =
        new Sizes(query.events, SMALL_HEAP_MEGABYTES, AMPLE_HEAP_MEGABYTES, MANAGED_MEGABYTES);
    Scenario.Builder scenario =
        Scenario.of(name(query, miniBatch), title, new QueryWorkload(query, miniBatch), sizes)
            .target(Peer.HASHMAP, 0.7)
            .beside(Contender.SPILLWAY_ROOMY)
            .beside(Contender.ROCKSDB)
            .beside(Contender.ROCKSDB_BLOOM);
    if (query.joins()) {
      scenario.given(Premise.stateInHeaps(2, Double.POSITIVE_INFINITY));
    }
    SqlJobs.SETTINGS.forEach(scenario::setting);
    return scenario.build();
  }

  private static String name(Query query, boolean miniBatch) {
    return query + (miniBatch ? "-mini-batch" : "");
  }
}
