package io.spillway.jobs.soak.pressure;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.soak.pressure.Stage.Action;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Scenarios in which state has an awkward shape, or many owners. */
final class Shapes {
  private static final int HEAPS = Sizes.of("heaps", 3, 20);

  private Shapes() {}

  /** Writes, with a checkpoint on the way, and then reads and deletes. */
  private static void burst(Rig rig, String what, long keys) throws Exception {
    Vitals vitals = new Vitals();
    Stage burst = rig.start(Stage.inOrder(Action.WRITE, keys));
    rig.reach(burst, keys / HEAPS);
    CompletableFuture<String> checkpoint = rig.checkpoint();
    rig.reach(burst, keys);
    checkpoint.get();
    rig.await("spilling", () -> rig.cluster.gauge("spilledBytes") > (HEAPS - 1) * Rig.HEAP_BYTES);
    // A collection of megabytes stays in the store, so only values can be expected back.
    rig.deleteMostOf(keys, Keeper.place == Keeper.Place.VALUE ? keys / HEAPS / 20 : 0);
    Rig.report("%s; %s", what, vitals);
  }

  /** Each power of ten is as common as the next, so most bytes are in the largest values. */
  static final class AllSizes {
    public static void main(String[] args) throws Exception {
      double largest = Math.min(10 << 20, Rig.HEAP_BYTES / 50);
      try (Rig rig =
          new Rig(
              1, key -> (int) (10 * Math.pow(largest / 10, (Stage.mix(~key) >>> 54) / 1023.0)))) {
        rig.submit("Keeper", 1, 1, false);
        String what = Keeper.place == Keeper.Place.VALUE ? "values" : "elements";
        burst(rig, String.format("%s of 10 to %,.0f bytes", what, largest), Rig.keysFor(HEAPS));
      }
    }
  }

  static final class ElementsOfAllSizes {
    public static void main(String[] args) throws Exception {
      Keeper.place = Keeper.Place.ELEMENT;
      AllSizes.main(args);
    }
  }

  static final class ManyOperators {
    public static void main(String[] args) throws Exception {
      try (Rig rig = new Rig(4, Rig::smallLength)) {
        rig.submit("Keeper", 4, 10, false);
        burst(rig, "4 slots of 10 operators", Rig.keysFor(HEAPS / 10.0));
      }
    }
  }

  static final class SlowThenInPlace {
    public static void main(String[] args) throws Exception {
      try (Rig rig = new Rig(1, Rig::smallLength)) {
        rig.submit("Keeper", 1, 1, false);
        growSlowly(rig);

        Keeper.lengths = key -> 8 << 10;
        long keys = Rig.keysFor(HEAPS / 2.0);
        Vitals vitals = new Vitals();
        rig.run(Stage.inOrder(Action.PLANT, keys));
        rig.run(Stage.inOrder(Action.GROW_IN_PLACE, keys));
        rig.run(Stage.inOrder(Action.HARVEST, keys));
        rig.awaitAllOnHeap();
        Rig.report("objects grown in place to %.1f heaps; %s", HEAPS / 2.0, vitals);
      }
    }

    private static void growSlowly(Rig rig) throws Exception {
      int percent = Sizes.of("slow", 25, 50);
      Stage growth = rig.start(Stage.inOrder(Action.WRITE, 0));
      long keysPerStep = Rig.keysFor(0.002);
      while (rig.cluster.gauge("heapBytes") < Rig.HEAP_BYTES * percent / 100) {
        growth.extendTo(growth.end() + keysPerStep);
        rig.reach(growth, growth.end());
        rig.during(Duration.ofMillis(Sizes.of("pace", 0, 40)), () -> {});
        assertThat(rig.cluster.gauge("spilledEntries")).as("spilled entries").isZero();
      }
      Rig.report("state grew to %d%% of the heap, and nothing spilled", percent);
      rig.run(Stage.inOrder(Action.DELETE, growth.end()));
    }
  }

  /** Each job has Spillway from a class loader of its own. The second finds the heap full. */
  static final class TwoJobs {
    public static void main(String[] args) throws Exception {
      try (Rig rig = new Rig(2, Rig::smallLength)) {
        // Even access to over four budgets is not worth the heap, and a whole heap is about that.
        long keys = Rig.keysFor(0.75);
        rig.submit("First", 1, 1, true);
        rig.run(Stage.inOrder(Action.WRITE, keys).only("First"));
        rig.submit("Second", 1, 1, true);
        assertThat(Thread.getAllStackTraces().keySet())
            .filteredOn(thread -> thread.getName().equals("spillway-heap-monitor"))
            .hasSize(2);
        rig.run(Stage.inOrder(Action.WRITE, keys).only("Second"));
        String first = takeOver(rig, "Second", "First", keys);
        String second = takeOver(rig, "First", "Second", keys);
        rig.run(Stage.inOrder(Action.DELETE, keys));
        rig.awaitAllOnHeap();
        Rig.report(
            "a busy job took the heap from an idle one in %s, and back in %s", first, second);
      }
    }

    private static String takeOver(Rig rig, String busy, String idle, long keys) throws Exception {
      long startNanos = System.nanoTime();
      rig.start(Stage.atRandom(Action.READ, keys).only(busy));
      rig.await(
          busy + " to win the heap",
          () -> rig.cluster.gauge("heapBytes", busy) > 4 * rig.cluster.gauge("heapBytes", idle));
      return String.format("%.1f s", (System.nanoTime() - startNanos) / 1e9);
    }
  }
}
