package io.spillway.jobs.checkpoints;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark working, on a figure that does not depend on speed. */
class CheckpointBenchmarkTest {
  @Test
  void rowsThatAreOnlyReadAreNotUploaded() throws Exception {
    Fork benchmark =
        Fork.java(
            64,
            CheckpointBenchmark.class,
            "--parts=upload",
            "--workloads=rows",
            "--contenders=spillway",
            "--keys=8000000",
            "--checkpoints=10");

    assertThat(benchmark.assertSuccess().output)
        .containsPattern("over 10 checkpoints the mean upload is [12]\\.\\d\\d%");
  }
}
