package io.spillway.benchmark.runner;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** The scenarios of one workload: one for each fixed size, and one in which the tuner chooses. */
public final class SizeSweep {
  public final List<Integer> sizes;
  public final String title;
  private final String name;

  /** The sizes rise. */
  public SizeSweep(String name, String title, List<Integer> sizes) {
    this.name = name;
    this.title = title;
    this.sizes = List.copyOf(sizes);
  }

  /** Returns the name of a size's scenario. */
  public String fixed(int size) {
    return name + "-" + size;
  }

  /** Returns the name of the tuner's scenario. */
  public String automatic() {
    return name + "-automatic";
  }

  /** Returns the highest rate at a fixed size, or NaN unless all sizes have run. */
  public double bestRate(Results results) {
    return medians(results, run -> run.get(Figure.RATE)).max().orElseThrow();
  }

  /** Returns the lowest, likewise. */
  public double worstRate(Results results) {
    return medians(results, run -> run.get(Figure.RATE)).min().orElseThrow();
  }

  DoubleStream medians(Results results, ToDoubleFunction<Run> figure) {
    return sizes.stream()
        .mapToDouble(size -> results.median(fixed(size), Contender.SPILLWAY, figure));
  }
}
