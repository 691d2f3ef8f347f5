package io.spillway.parity;

import java.util.Objects;

/** Where the jobs run. Each has a Gradle task, which also gives the JVM its heap. */
enum Setting {
  ROOMY,
  /** Other state overfills the heap, so that entries spill between a job's passes. */
  TIGHT,
  RANDOM,
  /** On the backends that a job is right on, to show that it is. */
  PEERS;

  static final Setting CURRENT = valueOf(property("setting"));

  /** How many keys a job has, unless each of them holds much. */
  static final int KEYS = Integer.parseInt(property("keys"));

  private static String property(String name) {
    return Objects.requireNonNull(System.getProperty(name), "Run this test through Gradle");
  }
}
