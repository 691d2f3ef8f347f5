package io.spillway.conformance;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;

/** One configuration under test. Its text is the test's name, so every failure shows the seed. */
final class Setup {
  private static final List<String> MODES = List.of("auto", "never", "always", "random");

  final String mode;
  final String values;
  final long seed;

  private Setup(String mode, String values) {
    this(mode, values, Long.getLong("seed", 1));
  }

  private Setup(String mode, String values, long seed) {
    this.mode = mode;
    this.values = values;
    this.seed = seed;
  }

  static Stream<Setup> all() {
    return Stream.concat(shared(), copied());
  }

  static Stream<Setup> shared() {
    return MODES.stream().map(mode -> new Setup(mode, "shared"));
  }

  static Stream<Setup> copied() {
    return MODES.stream().map(mode -> new Setup(mode, "copied"));
  }

  Setup withSeed(long other) {
    return new Setup(mode, values, other);
  }

  Configuration config() {
    return Backends.spillway(Map.of("mode", mode, "values", values));
  }

  Configuration incrementalConfig() {
    return Backends.incremental(config());
  }

  boolean sharesValues() {
    return values.equals("shared");
  }

  boolean forcesSpilling() {
    return mode.equals("always") || mode.equals("random");
  }

  /** One seed gives each configuration a different sequence. */
  SplittableRandom newRandom() {
    return new SplittableRandom(31 * seed + (mode + values).hashCode());
  }

  @Override
  public String toString() {
    return "mode=" + mode + " values=" + values + " seed=" + seed;
  }
}
