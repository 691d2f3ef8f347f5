package io.spillway.jobs.soak.pressure;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.soak.pressure.Stage.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;

/**
 * A job that counts is hit by a burst, in which a checkpoint's upload stalls and then user code
 * takes heap. It works on the burst's state for a while, deletes it, and counts again.
 */
final class Burst {
  private static final int HEAPS = Sizes.of("heaps", 3, 20);
  private static final int STALL_SECONDS = Sizes.of("stall", 1, 60);
  private static final int USER_PERCENT = Sizes.of("user", 20, 40);
  private static final Duration USER_GROWTH = Duration.ofSeconds(Sizes.of("growth", 2, 5));
  private static final Duration STEADY = Duration.ofSeconds(Sizes.of("steady", 0, 10));
  private static final int TURNS = Sizes.of("turns", 1, 101);
  private static final Duration TURN = Duration.ofMillis(30);
  private static final int CHUNK_BYTES = 8 << 10;

  private Burst() {}

  public static void main(String[] args) throws Exception {
    try (Rig rig = new Rig(1, Rig::smallLength)) {
      long keys = Rig.keysFor(HEAPS);
      rig.submit("Keeper", 1, 1, false);
      double before = speedOfCounting(rig);

      Vitals vitals = new Vitals();
      long startNanos = System.nanoTime();
      Stage burst = rig.start(Stage.inOrder(Action.WRITE, keys));
      rig.reach(burst, keys / HEAPS);
      StallingFiles.NEXT_STALL_SECONDS.set(STALL_SECONDS);
      CompletableFuture<String> checkpoint = rig.checkpoint();
      rig.reach(burst, keys);
      double burstSeconds = (System.nanoTime() - startNanos) / 1e9;
      rig.start(Stage.atRandom(Action.REWRITE, keys));
      checkpoint.get();
      assertThat(StallingFiles.NEXT_STALL_SECONDS).hasValue(0);
      assertThat(rig.cluster.gauge("spilledBytes")).isGreaterThan((HEAPS - 1) * Rig.HEAP_BYTES);
      String swing = swingOfBudget(rig);

      takeHeap(rig);
      rig.deleteMostOf(keys, 1000);
      String figures = vitals.toString();
      Rig.report(
          "burst of %,d keys in %.0f s; %s; steady budget %s; counting at %.2fx afterwards",
          keys, burstSeconds, figures, swing, speedOfCounting(rig) / before);
    }
  }

  private static String swingOfBudget(Rig rig) throws Exception {
    LongSummaryStatistics budgets = new LongSummaryStatistics();
    Runnable sample = () -> budgets.accept(rig.cluster.gauge("heapBudgetBytes"));
    sample.run();
    rig.during(STEADY.multipliedBy(2), sample);
    return Rig.percentOfHeap(budgets.getMin()) + " to " + Rig.percentOfHeap(budgets.getMax()) + "%";
  }

  /** Holds the memory for as long again as it took to get. */
  private static void takeHeap(Rig rig) throws Exception {
    List<byte[]> chunks = new ArrayList<>();
    double allChunks = Rig.HEAP_BYTES * USER_PERCENT / 100.0 / CHUNK_BYTES;
    System.out.println("User code starts to take heap");
    long startNanos = System.nanoTime();
    Runnable grow =
        () -> {
          double progress = (double) (System.nanoTime() - startNanos) / USER_GROWTH.toNanos();
          while (chunks.size() < allChunks * Math.min(1, progress)) {
            chunks.add(new byte[CHUNK_BYTES]);
          }
        };
    rig.during(USER_GROWTH.multipliedBy(2), grow);
    grow.run();
    chunks.clear();
  }

  /**
   * The rate of counting in state over that of counting in a map: the median of many short turns,
   * after as many to warm up. Bare rates drift by far more than the burst could change them.
   */
  private static double speedOfCounting(Rig rig) throws Exception {
    for (Action action : List.of(Action.COUNT, Action.COUNT_ASIDE)) {
      rig.run(Stage.inOrder(action, Keeper.COUNTERS));
    }
    double[] ratios = new double[2 * TURNS];
    for (int i = 0; i < ratios.length; i++) {
      ratios[i] = rateOfTurn(rig, Action.COUNT) / rateOfTurn(rig, Action.COUNT_ASIDE);
    }
    Arrays.sort(ratios, TURNS, ratios.length);
    return ratios[TURNS + TURNS / 2];
  }

  private static double rateOfTurn(Rig rig, Action action) throws Exception {
    Stage turn = rig.start(Stage.atRandom(action, Keeper.COUNTERS));
    rig.reach(turn, 1);
    long nanos = System.nanoTime();
    long passed = rig.passed(turn);
    rig.during(TURN, () -> {});
    return (double) (rig.passed(turn) - passed) / (System.nanoTime() - nanos);
  }
}
