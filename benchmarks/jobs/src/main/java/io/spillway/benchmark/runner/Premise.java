package io.spillway.benchmark.runner;

import static io.spillway.benchmark.runner.Figure.CHECKPOINTS;
import static io.spillway.benchmark.runner.Figure.FILE_READS;
import static io.spillway.benchmark.runner.Figure.HEAP_ENTRIES;
import static io.spillway.benchmark.runner.Figure.LIVE_HEAP_BYTES;
import static io.spillway.benchmark.runner.Figure.MANAGED_MEMORY_BYTES;
import static io.spillway.benchmark.runner.Figure.MANAGED_MEMORY_READS;
import static io.spillway.benchmark.runner.Figure.SPILLED_BYTES;
import static io.spillway.benchmark.runner.Figure.SPILLED_ENTRIES;

import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;

/**
 * A figure that must lie in a range in every run of one contender, or a scenario is mislabelled.
 */
public final class Premise {
  private static final double UNBOUNDED = Double.POSITIVE_INFINITY;

  /** Without any entries the share is NaN, so gauges that are missing do not pass for zeros. */
  public static final Premise NOTHING_SPILLED =
      ofSpillway("share of entries spilled", 0, 0, Premise::spilledShare);

  public static final Premise MOSTLY_SPILLED =
      ofSpillway("share of entries spilled", 0.5, 1, Premise::spilledShare);

  /** A lower bound, which takes all managed memory to hold live records. */
  public static final Premise HALF_IN_FILES =
      ofSpillway(
          "least share of entries in files",
          0.5,
          1,
          run ->
              spilledShare(run)
                  * Math.max(0, 1 - run.get(MANAGED_MEMORY_BYTES) / run.get(SPILLED_BYTES)));

  /** For small records, whose index takes much of the managed memory. It needs uniform reads. */
  public static final Premise HALF_READ_FROM_FILES =
      ofSpillway(
          "share of entries in files, going by reads",
          0.5,
          1,
          run ->
              spilledShare(run)
                  * run.get(FILE_READS)
                  / (run.get(FILE_READS) + run.get(MANAGED_MEMORY_READS)));

  static final Premise CHECKPOINTED =
      ofSpillway("checkpoints completed", 1, UNBOUNDED, run -> run.get(CHECKPOINTS));

  final Contender contender;
  final String title;
  final double least;
  final double most;
  final ToDoubleBiFunction<Run, Sizes> figure;

  private Premise(
      Contender contender,
      String title,
      double least,
      double most,
      ToDoubleBiFunction<Run, Sizes> figure) {
    this.contender = contender;
    this.title = title;
    this.least = least;
    this.most = most;
    this.figure = figure;
  }

  /** A range for something that Spillway's runs show. */
  public static Premise ofSpillway(
      String title, double least, double most, ToDoubleFunction<Run> figure) {
    return new Premise(
        Contender.SPILLWAY, title, least, most, (run, sizes) -> figure.applyAsDouble(run));
  }

  /**
   * A range for the size of state as objects, in multiples of the heap that Spillway gets. It is
   * what hashmap holds after a full collection at the end of its runs.
   */
  public static Premise stateInHeaps(double least, double most) {
    return new Premise(
        Contender.HASHMAP,
        "state as `hashmap` holds it, in heaps",
        least,
        most,
        (run, sizes) -> run.get(LIVE_HEAP_BYTES) / ((long) sizes.heapMegabytes << 20));
  }

  boolean admits(double value) {
    return value >= least && value <= most;
  }

  private static double spilledShare(Run run) {
    return run.get(SPILLED_ENTRIES) / (run.get(SPILLED_ENTRIES) + run.get(HEAP_ENTRIES));
  }
}
