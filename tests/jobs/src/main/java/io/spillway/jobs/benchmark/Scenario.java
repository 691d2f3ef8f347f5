package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.Backend;
import java.util.Arrays;
import java.util.Locale;
import java.util.OptionalDouble;

/** The sizes that are measured, and what Spillway is to reach at each. */
enum Scenario {
  MANAGED(20_000_000, 512, 6144, 1536, 1.0, "most keys spilled"),
  FILES(20_000_000, 512, 6144, 400, 0.8, "most keys in files"),
  RESIDENT(1_000_000, 2048, 2048, 1536, 0.95, "nothing spilled");

  private static final double TIMES_ROCKSDB = 8;

  final int keys;
  final int heapMegabytes;
  final int hashmapHeapMegabytes;
  final int managedMegabytes;
  final String premise;
  private final double timesHashmap;

  Scenario(
      int keys,
      int heapMegabytes,
      int hashmapHeapMegabytes,
      int managedMegabytes,
      double timesHashmap,
      String premise) {
    this.keys = keys;
    this.heapMegabytes = heapMegabytes;
    this.hashmapHeapMegabytes = hashmapHeapMegabytes;
    this.managedMegabytes = managedMegabytes;
    this.timesHashmap = timesHashmap;
    this.premise = premise;
  }

  static Scenario named(String name) {
    for (Scenario scenario : values()) {
      if (scenario.toString().equals(name)) {
        return scenario;
      }
    }
    throw new IllegalArgumentException(
        "No scenario is named '" + name + "'. Choose from " + Arrays.toString(values()));
  }

  /** Returns the least ratio of Spillway's rate to a peer's, where one is set. */
  OptionalDouble target(Backend peer) {
    if (peer == Backend.HASHMAP) {
      return OptionalDouble.of(timesHashmap);
    }
    return peer == Backend.ROCKSDB && this == MANAGED
        ? OptionalDouble.of(TIMES_ROCKSDB)
        : OptionalDouble.empty();
  }

  /** Tells whether Spillway's state was where this scenario means it to be. */
  boolean premiseHolds(Measurement spillway) {
    if (this == RESIDENT) {
      return spillway.stayedOnHeap();
    }
    return this == FILES ? spillway.wasMostlyInFiles() : spillway.wasMostlySpilled();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
