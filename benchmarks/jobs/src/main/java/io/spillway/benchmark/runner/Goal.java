package io.spillway.benchmark.runner;

import java.util.List;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;

/** A bound on a figure that is worked out from the results. The figure is NaN while runs lack. */
public final class Goal {
  final String title;
  final ToDoubleFunction<Results> figure;
  final double bound;
  final boolean isFloor;

  private Goal(String title, ToDoubleFunction<Results> figure, double bound, boolean isFloor) {
    this.title = title;
    this.figure = figure;
    this.bound = bound;
    this.isFloor = isFloor;
  }

  /** A figure that must reach {@code bound}. */
  public static Goal atLeast(double bound, String title, ToDoubleFunction<Results> figure) {
    return new Goal(title, figure, bound, true);
  }

  /** A figure that must not pass {@code bound}. */
  public static Goal atMost(double bound, String title, ToDoubleFunction<Results> figure) {
    return new Goal(title, figure, bound, false);
  }

  /** The least geometric mean of Spillway's ratios to a peer. It needs every scenario named. */
  public static Goal geometricMean(String group, List<String> scenarios, Peer peer, double times) {
    return geometricMean(
        times,
        group + ": geometric mean against " + peer.title,
        scenarios,
        (results, scenario) -> results.ratio(scenario, peer));
  }

  /** The least geometric mean of any ratio. It needs every scenario named. */
  public static Goal geometricMean(
      double times,
      String title,
      List<String> scenarios,
      ToDoubleBiFunction<Results, String> ratio) {
    return atLeast(
        times,
        title,
        results ->
            Math.exp(
                scenarios.stream()
                    .mapToDouble(scenario -> Math.log(ratio.applyAsDouble(results, scenario)))
                    .average()
                    .orElse(Double.NaN)));
  }

  boolean isMetBy(double value) {
    return isFloor ? value >= bound : value <= bound;
  }
}
