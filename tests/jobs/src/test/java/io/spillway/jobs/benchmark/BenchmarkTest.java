package io.spillway.jobs.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark working. At this size its figures mean nothing. */
class BenchmarkTest {
  @Test
  void allContendersRunAndAgree() throws Exception {
    Fork benchmark =
        Fork.java(
            64,
            Benchmark.class,
            "--scenarios=managed",
            "--rounds=1",
            "--keys=10000",
            "--heap-mb=128",
            "--hashmap-heap-mb=128",
            "--managed-mb=128",
            "--warm-up-seconds=1",
            "--timed-seconds=2",
            "-Dstate.backend.spillable.mode=always");

    assertThat(benchmark.assertSuccess().output)
        .contains(
            "x hashmap (target 1.0x",
            "x rocksdb (target 8.0x",
            "most keys spilled: true of every run",
            "results agree: 3 runs");
  }
}
