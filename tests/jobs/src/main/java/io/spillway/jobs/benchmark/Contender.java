package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A backend at one size, and its measurements so far. */
final class Contender {
  /** The options that replace a scenario's sizes. */
  static final List<String> SIZES = List.of("keys", "heap-mb", "hashmap-heap-mb", "managed-mb");

  // Flink sets aside some managed memory in any case; hashmap never touches it.
  private static final int UNUSED_MANAGED_MEGABYTES = 1;

  final Backend backend;
  final int keys;
  final int heapMegabytes;
  final int managedMegabytes;
  final List<Measurement> measurements = new ArrayList<>();

  Contender(Backend backend, Scenario scenario, Arguments sizes) {
    this.backend = backend;
    keys = sizes.positive("keys").orElse(scenario.keys);
    if (backend == Backend.HASHMAP) {
      heapMegabytes = sizes.positive("hashmap-heap-mb").orElse(scenario.hashmapHeapMegabytes);
      managedMegabytes = UNUSED_MANAGED_MEGABYTES;
    } else {
      heapMegabytes = sizes.positive("heap-mb").orElse(scenario.heapMegabytes);
      managedMegabytes = sizes.positive("managed-mb").orElse(scenario.managedMegabytes);
    }
  }

  /** Returns the rates measured, lowest first. */
  double[] rates() {
    return measurements.stream().mapToDouble(run -> run.recordsPerSecond).sorted().toArray();
  }

  double medianRate() {
    double[] rates = rates();
    return (rates[(rates.length - 1) / 2] + rates[rates.length / 2]) / 2;
  }

  /** Names everything that sets this contender apart from another. */
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s, %,d keys, %d MB heap", backend, keys, heapMegabytes)
        + (backend == Backend.HASHMAP ? "" : ", " + managedMegabytes + " MB managed");
  }
}
