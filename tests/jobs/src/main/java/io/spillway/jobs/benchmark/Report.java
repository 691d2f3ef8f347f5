package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.Backend;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/** Prints one scenario's medians, ratios and checks. */
final class Report {
  private final Scenario scenario;
  private final List<Contender> contenders;
  private final boolean resized;
  private final Optional<Contender> spillway;

  /** With {@code resized}, the scenario's targets and premise are shown but do not bind. */
  Report(Scenario scenario, List<Contender> contenders, boolean resized) {
    this.scenario = scenario;
    this.contenders = contenders;
    this.resized = resized;
    this.spillway = contenders.stream().filter(c -> c.backend == Backend.SPILLWAY).findAny();
  }

  /** Returns whether the figures are valid. A missed target is a valid figure. */
  boolean print() {
    System.out.printf("%nScenario '%s'%s%n", scenario, resized ? ", with other sizes" : "");
    for (Contender contender : contenders) {
      double[] rates = contender.rates();
      System.out.printf(
          Locale.ROOT,
          "  %-58s %,10.0f records/s (median of %d: %,.0f to %,.0f)%n",
          contender,
          contender.medianRate(),
          rates.length,
          rates[0],
          rates[rates.length - 1]);
    }
    spillway.ifPresent(this::printRatios);
    boolean premiseHeld = spillway.map(this::printPlacement).orElse(true);
    return printAgreement() && (premiseHeld || resized);
  }

  private void printRatios(Contender ours) {
    for (Contender peer : contenders) {
      if (peer.backend == Backend.SPILLWAY) {
        continue;
      }
      double ratio = ours.medianRate() / peer.medianRate();
      OptionalDouble target = scenario.target(peer.backend);
      String verdict = "no target";
      if (target.isPresent()) {
        double least = target.getAsDouble();
        verdict = "target " + least + "x: " + (ratio >= least ? "met" : "MISSED");
      }
      System.out.printf(Locale.ROOT, "  spillway is %.2fx %s (%s)%n", ratio, peer.backend, verdict);
    }
  }

  private boolean printPlacement(Contender ours) {
    List<Measurement> runs = ours.measurements;
    boolean held = runs.stream().allMatch(scenario::premiseHolds);
    System.out.printf(
        "  %s: %s%n  last run: %s%n",
        scenario.premise,
        held ? "true of every run" : "NOT true of every run",
        runs.get(runs.size() - 1).describePlacement());
    return held;
  }

  private boolean printAgreement() {
    List<long[]> runs =
        contenders.stream()
            .flatMap(contender -> contender.measurements.stream())
            .map(measurement -> measurement.checksums)
            .collect(Collectors.toList());
    if (runs.size() == 1) {
      System.out.println("  results not compared: there was only one run");
      return true;
    }
    int keys = contenders.get(0).keys;
    try {
      long common = Agreement.check(runs, keys);
      System.out.printf(
          Locale.ROOT,
          "  results agree: %d runs, the shortest with %,d random accesses%n",
          runs.size(),
          common - keys);
      return true;
    } catch (IllegalStateException e) {
      System.out.println("  RESULTS NOT CONFIRMED. " + e.getMessage());
      return false;
    }
  }
}
