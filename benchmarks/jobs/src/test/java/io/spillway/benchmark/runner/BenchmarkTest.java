package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Keeps the benchmark working. At this size its figures mean nothing. */
class BenchmarkTest {
  @Test
  void contendersRunAndAgree(@TempDir Path directory) throws Exception {
    String output =
        Program.outputOf(
            Benchmark.class,
            "--scenarios=counters-20m",
            "--contenders=spillway,hashmap,rocksdb-bloom",
            "--rounds=1",
            "--keys=10000",
            "--heap-mb=128",
            "--hashmap-heap-mb=128",
            "--managed-mb=128",
            "--warm-up-seconds=1",
            "--timed-seconds=1",
            "--results=" + directory.resolve("results.txt"),
            "--chart=" + directory.resolve("chart.svg"),
            "-Dstate.backend.spillable.mode=always");

    assertThat(output)
        .contains("x (target 1.5x", "x `rocksdb-bloom` (target 12x", "3 runs agree")
        .contains("share of entries spilled: ")
        .doesNotContain("in every run");
    assertThat(Results.read(directory.resolve("results.txt")).of("counters-20m")).hasSize(3);
    assertThat(directory.resolve("chart.svg")).content().contains("20M counters");
  }

  @Test
  void largeMapsAreUsedAndRestoredAlike(@TempDir Path directory) throws Exception {
    String output =
        Program.outputOf(
            Benchmark.class,
            "--scenarios=hot-map-iterate,random-maps",
            "--contenders=spillway,rocksdb",
            "--rounds=1",
            "--keys=10000",
            "--heap-mb=128",
            "--managed-mb=128",
            "--warm-up-seconds=1",
            "--timed-seconds=1",
            "--results=" + directory.resolve("results.txt"));

    assertThat(output)
        .contains("| `hot-map-iterate` | 2 runs agree")
        .contains("| `random-maps` | 2 runs agree, all on 128 values")
        .contains("Speed of restoring `random-maps`");
    assertThat(Results.read(directory.resolve("results.txt")).of("random-maps"))
        .hasSize(2)
        .allSatisfy(run -> assertThat(run.get(Figure.RECORDS)).isEqualTo(10_000));
  }
}
