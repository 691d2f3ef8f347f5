package io.spillway.benchmark.checkpoints;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.benchmark.runner.Program;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark working, on a figure that does not depend on speed. */
class CheckpointBenchmarkTest {
  @Test
  void rowsThatAreOnlyReadAreNotUploaded() throws Exception {
    String output =
        Program.outputOf(
            CheckpointBenchmark.class,
            "--parts=upload",
            "--workloads=rows",
            "--contenders=spillway",
            "--keys=8000000",
            "--checkpoints=10");

    assertThat(output).containsPattern("over 10 checkpoints the mean upload is [12]\\.\\d\\d%");
  }

  @Test
  void takeoverFindsEveryEventAndIsForecast() throws Exception {
    assertThat(Program.outputOf(CheckpointBenchmark.class, "--parts=takeover", "--keys=150000"))
        .contains(
            "from the savepoint, first step",
            "gauges of heap",
            "entries: 50,000",
            "No limit is in the way");
  }
}
