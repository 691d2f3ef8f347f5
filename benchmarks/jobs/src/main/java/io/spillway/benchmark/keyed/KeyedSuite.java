package io.spillway.benchmark.keyed;

import static io.spillway.benchmark.runner.Peer.BEST_DISK;
import static io.spillway.benchmark.runner.Peer.HASHMAP;

import io.spillway.benchmark.runner.Contender;
import io.spillway.benchmark.runner.Figure;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Premise;
import io.spillway.benchmark.runner.Results;
import io.spillway.benchmark.runner.Run;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.runner.Workload;
import java.util.List;
import java.util.function.IntFunction;

/** The scenarios of the DataStream API, and their targets. */
public final class KeyedSuite implements Suite {
  private static final double UNBOUNDED = Double.POSITIVE_INFINITY;

  private static final Sizes COUNTERS_10K = new Sizes(10_000, 2048, 2048, 1536);
  private static final Sizes COUNTERS_1M = new Sizes(1_000_000, 2048, 2048, 1536);
  private static final Sizes COUNTERS_20M = new Sizes(20_000_000, 512, 6144, 1536);
  private static final Sizes VALUES = smallHeap(1_750_000, 256);
  private static final Sizes HOT_MAP = new Sizes(370_000, 1024, 1024, 512);
  private static final Sizes TIMERS = smallHeap(6_200_000, 128);

  /** Flink's default process size of 1,728 MB has 512 MB of heap and as much of managed memory. */
  private static final Sizes BEYOND_MEMORY = new Sizes(24_500_000, 512, 20_480, 512);

  private static final int FREE_MEGABYTES = 4096;

  /** Creates the suite. */
  public KeyedSuite() {}

  @Override
  public List<Scenario> scenarios() {
    return List.of(
        resident("counters-10k", "10K counters on the heap", COUNTERS_10K),
        resident("counters-1m", "1M counters on the heap", COUNTERS_1M),
        profiles(45, 1_840_000, 1.0).given(Premise.NOTHING_SPILLED).build(),
        profiles(70, 2_860_000, 0.85).build(),
        spilled("counters-20m", "20M counters, uniform", Spread.UNIFORM, 1.5, 12)
            .beside(Contender.FORST)
            .build(),
        spilled("counters-20m-zipf", "20M counters, Zipf", Spread.ZIPF, 1.3, 8)
            // The fill leaves the heap nearly empty, and popular keys return to it at a set pace.
            .seconds(45, 20)
            .build(),
        spilled("counters-20m-hot", "20M counters, 95% on 1%", Spread.HOT_SET, 1.3, 8).build(),
        inFiles("values", "512-byte values", Values::new, VALUES).build(),
        // The fill leaves collections whole, and each is spread when it is first used.
        inFiles("maps", "Maps", Maps::new, smallHeap(205_000, 256))
            .target(HASHMAP, 0.7)
            .target(BEST_DISK, 8)
            .seconds(45, 20)
            .build(),
        inFiles("lists", "Lists", Lists::new, smallHeap(260_000, 256))
            .target(HASHMAP, 0.7)
            .seconds(45, 20)
            .build(),
        inFiles("timers", "Timers in order", Timers::inOrder, TIMERS).build(),
        inFiles("timers-random", "Timers in random order", Timers::atRandom, TIMERS).build(),
        inFiles("ttl", "512-byte values with a TTL", ExpiringValues::new, VALUES)
            // Spillway searches for expired state once in each quarter of the TTL.
            .seconds(15, ExpiringValues.TTL_SECONDS / 4)
            .build(),
        hotMap("hot-map", "get and put", HotMap.GET_AND_PUT, 0.6),
        hotMap("hot-map-iterate", "iterate", HotMap.ITERATE, 0.5),
        Scenario.of(
                "random-maps",
                "Filling 16 maps of 200,000 random keys",
                new RandomMaps(),
                smallHeap(RandomMaps.MAPS * 200_000, 256))
            .target(BEST_DISK, 2)
            .thenRestore()
            .build(),
        beyondMemory("disk", "uniform", Spread.UNIFORM),
        beyondMemory("disk-zipf", "Zipf", Spread.ZIPF),
        counters("counters-1m-2-slots", "1M counters in two slots", COUNTERS_1M.inSlots(2))
            .beside(Contender.HASHMAP)
            .given(Premise.NOTHING_SPILLED)
            .seconds(10, 10)
            .build(),
        counters("counters-20m-2-slots", "20M counters in two slots", COUNTERS_20M.inSlots(2))
            .beside(Contender.HASHMAP)
            .given(Premise.MOSTLY_SPILLED)
            .build(),
        counters(
                "counters-20m-files",
                "20M counters, mostly in files",
                new Sizes(20_000_000, 512, 6144, 400))
            .target(HASHMAP, 0.8)
            .given(Premise.HALF_READ_FROM_FILES)
            .onRequest()
            .build(),
        counters("counters-200m", "200M counters", new Sizes(200_000_000, 512, 40_960, 10_240))
            .given(Premise.MOSTLY_SPILLED)
            .onRequest()
            .build(),
        Scenario.of("churn", "512-byte values, rewritten at length", uniform(Values::new), VALUES)
            .seconds(15, 120)
            .given(Premise.HALF_IN_FILES)
            .given(Premise.ofSpillway("writes for each key", 3, UNBOUNDED, KeyedSuite::turnover))
            .onRequest()
            .build(),
        Scenario.of("stateless", "The job without state", uniform(Stateless::new), COUNTERS_10K)
            .beside(Contender.HASHMAP)
            .seconds(5, 5)
            .onRequest()
            .build());
  }

  @Override
  public List<Goal> goals() {
    return List.of(
        Goal.atMost(
            0.25,
            "Worst latency at 20M keys, over `hashmap`'s",
            results -> worst(results, Contender.SPILLWAY) / worst(results, Contender.HASHMAP)),
        Goal.atLeast(
            1,
            "Speed of restoring `random-maps`, over the best disk backend's",
            results ->
                results.leastOnDisk("random-maps", Figure.RESTORE_MILLIS)
                    / results.median(
                        "random-maps", Contender.SPILLWAY, run -> run.get(Figure.RESTORE_MILLIS))),
        scaling("counters-1m", "1M"),
        scaling("counters-20m", "20M"),
        Goal.atMost(
            2,
            "Time for a record at 200M keys, over that at 20M",
            results ->
                results.rate("counters-20m", Contender.SPILLWAY)
                    / results.rate("counters-200m", Contender.SPILLWAY)),
        index("counters-20m", "20M"),
        index("counters-200m", "200M"),
        Goal.atMost(
            2,
            "Peak of disk under churn, over the live spilled bytes",
            results ->
                results.median(
                    "churn",
                    Contender.SPILLWAY,
                    run -> run.get(Figure.PEAK_DISK_BYTES) / run.get(Figure.SPILLED_BYTES))));
  }

  private static Workload uniform(IntFunction<StateFunction> function) {
    return new KeyedWorkload(Spread.UNIFORM, function);
  }

  private static Sizes smallHeap(int keys, int managedMegabytes) {
    return new Sizes(keys, 256, 4096, managedMegabytes);
  }

  private static Scenario.Builder counters(String name, String title, Sizes sizes) {
    return Scenario.of(name, title, uniform(Counters::new), sizes);
  }

  private static Scenario resident(String name, String title, Sizes sizes) {
    return counters(name, title, sizes)
        .target(HASHMAP, 1.3)
        .target(BEST_DISK, 8)
        .given(Premise.NOTHING_SPILLED)
        .seconds(10, 10)
        .build();
  }

  private static Scenario.Builder profiles(int percent, int keys, double timesHashmap) {
    return Scenario.of(
            "pojos-" + percent,
            "POJOs at " + percent + "% of the heap, with checkpoints",
            uniform(Profiles::new),
            new Sizes(keys, 1024, 1024, 1024))
        .target(HASHMAP, timesHashmap)
        .given(Premise.stateInHeaps((percent - 2) / 100.0, (percent + 2) / 100.0))
        .checkpointEvery(10);
  }

  private static Scenario.Builder spilled(
      String name, String title, Spread spread, double timesHashmap, double timesDisk) {
    return Scenario.of(name, title, new KeyedWorkload(spread, Counters::new), COUNTERS_20M)
        .target(HASHMAP, timesHashmap)
        .target(BEST_DISK, timesDisk)
        .given(Premise.MOSTLY_SPILLED);
  }

  private static Scenario.Builder inFiles(
      String name, String what, IntFunction<StateFunction> function, Sizes sizes) {
    return Scenario.of(name, what + " at 4x the heap", uniform(function), sizes)
        .target(HASHMAP, 0.8)
        .target(BEST_DISK, 4)
        .given(Premise.stateInHeaps(4, 4.75))
        .given(Premise.HALF_IN_FILES);
  }

  private static Scenario hotMap(String name, String how, HotMap workload, double timesHashmap) {
    return Scenario.of(name, "One map of 50 MB on the heap: " + how, workload, HOT_MAP)
        .target(HASHMAP, timesHashmap)
        .given(Premise.stateInHeaps(45.0 / HOT_MAP.heapMegabytes, 55.0 / HOT_MAP.heapMegabytes))
        .seconds(10, 10)
        .build();
  }

  private static Scenario beyondMemory(String name, String how, Spread spread) {
    return Scenario.of(
            name,
            "512-byte values at 3x free memory, " + how,
            new KeyedWorkload(spread, Values::new),
            BEYOND_MEMORY)
        .target(BEST_DISK, 1.5)
        .beside(Contender.FORST)
        .leavingFree(FREE_MEGABYTES)
        .given(
            Premise.ofSpillway(
                "state over free memory",
                3,
                3.5,
                run ->
                    (run.get(Figure.HEAP_BYTES) + run.get(Figure.SPILLED_BYTES))
                        / run.get(Figure.FREE_MEMORY_BYTES)))
        .seconds(30, 30)
        .onRequest()
        .build();
  }

  private static Goal scaling(String scenario, String keys) {
    return Goal.atLeast(
        0.9,
        "Gain from a second slot at " + keys + " keys, over `hashmap`'s",
        results ->
            results.ratio(scenario + "-2-slots", HASHMAP) / results.ratio(scenario, HASHMAP));
  }

  private static Goal index(String scenario, String keys) {
    return Goal.atMost(
        20,
        "Index bytes for each of " + keys + " keys",
        results -> results.median(scenario, Contender.SPILLWAY, KeyedSuite::indexBytesPerKey));
  }

  private static double indexBytesPerKey(Run run) {
    return run.get(Figure.INDEX_BYTES) / run.get(Figure.SPILLED_ENTRIES);
  }

  private static double worst(Results results, Contender contender) {
    return results.median("counters-20m", contender, run -> run.get(Figure.WORST_NANOS));
  }

  private static double turnover(Run run) {
    return run.get(Figure.RECORDS)
        / (run.get(Figure.HEAP_ENTRIES) + run.get(Figure.SPILLED_ENTRIES));
  }
}
