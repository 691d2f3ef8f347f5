package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Reading;
import org.junit.jupiter.api.Test;

/** The demo at a smaller size, with none of Spillway's options set. */
class DemoTest {
  @Test
  void runsOutOfMemoryOnHashmap() throws Exception {
    Fork demo = run(Demo.class, "hashmap");

    assertThat(demo.exitCode).isNotZero();
    assertThat(demo.output).contains("java.lang.OutOfMemoryError: Java heap space");
  }

  @Test
  void countsExactlyOnSpillwayAndLoadsEverythingBack() throws Exception {
    Fork demo = run(Scenario.class, "spillway").assertExactCounts();

    assertThat(demo.linesWith("Spillway started for")).hasSize(1);
    assertThat(demo.output).containsSubsequence("Spilling began for", "Spilling ended for");
  }

  private static Fork run(Class<?> main, String backend) throws Exception {
    return Fork.java(
        Large.HEAP_MEGABYTES,
        main,
        "--backend=" + backend,
        "--words=" + Large.WORDS,
        "--letters=" + Large.LETTERS,
        "--update-passes=1",
        "--managed-mb=" + Large.MANAGED_MEGABYTES,
        "-Dexecution.checkpointing.interval=1 s",
        "-Dexecution.checkpointing.min-pause=1 s");
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      Demo.Summary summary = Demo.run(args);

      Reading full = summary.full;
      assertThat(full.spilledBytes).isGreaterThan(3 * Runtime.getRuntime().maxMemory());
      assertThat(full.fileBytes).isGreaterThan(full.managedMemoryBytes);
      assertThat(full.fileReads).isGreaterThan(full.managedMemoryReads);
      assertThat(full.fileReads).isGreaterThan(Large.WORDS / 2);
      assertThat(summary.spillFilesWhenFull).isPositive();

      Reading last = summary.last;
      assertThat(last.completedCheckpoints).isPositive();
      assertThat(last.failedCheckpoints).isZero();
      assertThat(last.heapEntries).isEqualTo(Large.SCRIPT.keptWords());
      assertThat(last.spilledEntries).isZero();
      assertThat(last.spilledBytes).isZero();
      assertThat(last.fileBytes).isZero();
      assertThat(summary.spillFilesAtLast).isZero();
    }
  }
}
