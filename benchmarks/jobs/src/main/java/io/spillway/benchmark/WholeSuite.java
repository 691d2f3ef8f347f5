package io.spillway.benchmark;

import static io.spillway.benchmark.runner.Contender.HASHMAP;
import static io.spillway.benchmark.runner.Contender.ROCKSDB_BLOOM;
import static io.spillway.benchmark.runner.Contender.SPILLWAY;
import static io.spillway.benchmark.runner.Contender.SPILLWAY_ROOMY;

import io.spillway.benchmark.disk.DiskSuite;
import io.spillway.benchmark.keyed.KeyedSuite;
import io.spillway.benchmark.runner.Contender;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.sql.nexmarklike.NexmarkLikeSuite;
import io.spillway.benchmark.sql.uniform.SqlBenchmark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Every scenario of keyed state and SQL, and the part of them that is run after each change. */
public final class WholeSuite implements Suite {
  private final List<Suite> parts =
      List.of(new KeyedSuite(), new DiskSuite(), new SqlBenchmark(), new NexmarkLikeSuite());

  /** Creates the suite; each trial's JVM calls this. */
  public WholeSuite() {}

  @Override
  public List<Scenario> scenarios() {
    return parts.stream().flatMap(part -> part.scenarios().stream()).collect(Collectors.toList());
  }

  @Override
  public List<Goal> goals() {
    return parts.stream().flatMap(part -> part.goals().stream()).collect(Collectors.toList());
  }

  /** It has 45 minutes on two cores. benchmarks/README.md says how it was chosen. */
  @Override
  public Map<String, List<Contender>> shortSelection() {
    Map<String, List<Contender>> selection = new HashMap<>();
    enter(
        selection,
        List.of(SPILLWAY, HASHMAP),
        "counters-1m",
        "counters-20m",
        "values",
        "timers",
        "hot-map",
        "hot-map-iterate",
        "q4-mini-batch",
        "q16-mini-batch");
    enter(selection, List.of(SPILLWAY, ROCKSDB_BLOOM), "random-maps");
    enter(
        selection,
        List.of(SPILLWAY, HASHMAP, ROCKSDB_BLOOM),
        "maps",
        "lists",
        "join",
        "interval-join");
    enter(
        selection,
        List.of(SPILLWAY, HASHMAP, SPILLWAY_ROOMY, ROCKSDB_BLOOM),
        "q4",
        "q7",
        "q9",
        "q16",
        "q18",
        "q19",
        "q20");
    return selection;
  }

  private static void enter(
      Map<String, List<Contender>> selection, List<Contender> contenders, String... scenarios) {
    for (String scenario : scenarios) {
      selection.put(scenario, contenders);
    }
  }
}
