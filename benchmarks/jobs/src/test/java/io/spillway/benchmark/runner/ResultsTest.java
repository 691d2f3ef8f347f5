package io.spillway.benchmark.runner;

import static io.spillway.benchmark.runner.Examples.SCENARIO;
import static io.spillway.benchmark.runner.Examples.results;
import static io.spillway.benchmark.runner.Examples.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("gate")
class ResultsTest {
  @TempDir Path directory;

  @Test
  void aFileGivesBackItsRuns() throws IOException {
    Run changed =
        new Run(
            SCENARIO,
            "spillway",
            "some sizes",
            "--keys=5 -Da=b",
            "a batch",
            Map.of(Figure.RATE, 7L, Figure.PEAK_DISK_BYTES, 1L << 40),
            Map.of("slot-0", List.of("a", "b"), "slot-1", List.of()));
    Run failed = new Run(SCENARIO, "hashmap", "some sizes", "", "a batch", Map.of(), Map.of());
    Path file = directory.resolve("new/results.txt");
    results(changed, failed).write(file);

    assertThat(Results.read(file).of(SCENARIO))
        .usingRecursiveComparison()
        .isEqualTo(List.of(changed, failed));
  }

  @Test
  void aDamagedLineIsNamed() throws IOException {
    Path file = Files.writeString(directory.resolve("results"), run("hashmap", 1) + "\nrate=1\n");
    assertThatIOException()
        .isThrownBy(() -> Results.read(file))
        .withMessageContaining("line 2: The field 'scenario' is missing");
  }

  @Test
  void ofTheDiskBackendsOnlyTheFastestEntersARatio() {
    Results results =
        results(
            run("spillway", 1),
            run("hashmap", 2),
            run("rocksdb", 3),
            run("rocksdb-bloom", 5),
            run("forst", 4),
            run("rocksdb-fed", 6));

    assertThat(results.contenders(SCENARIO))
        .filteredOn(name -> results.entersRatio(SCENARIO, Contender.parse(name)))
        .containsExactly("spillway", "hashmap", "rocksdb-bloom");
  }

  @Test
  void ratiosAreOfMediansAndTheBestDiskBackendCounts() {
    Results results =
        results(
            run("spillway", 900),
            run("spillway", 100),
            run("spillway", 600),
            run("hashmap", 200),
            run("hashmap", 400),
            run("rocksdb", 20),
            run("other", 60),
            run("rocksdb-bloom", 30),
            run("rocksdb-fed", 90));

    assertThat(results.ratio(SCENARIO, Peer.HASHMAP)).isEqualTo(2);
    assertThat(results.ratio(SCENARIO, Peer.BEST_DISK)).isEqualTo(10);
    assertThat(results.ratio("maps", Peer.HASHMAP)).isNaN();
  }

  @Test
  void laterRunsReplaceOnlyTheirOwnContendersInTheirOwnScenario() {
    Results results =
        results(run("spillway", 1), run("hashmap", 2), run("maps", "spillway", "first", 3));
    results.addAll(
        results(run(SCENARIO, "spillway", "second", 4), run(SCENARIO, "spillway", "second", 6)),
        false);

    assertThat(results.rate(SCENARIO, Contender.SPILLWAY)).isEqualTo(5);
    assertThat(results.rate(SCENARIO, Contender.HASHMAP)).isEqualTo(2);
    assertThat(results.rate("maps", Contender.SPILLWAY)).isEqualTo(3);
  }

  @Test
  void earlierRunsCanBeKeptButNoneCountsTwice() {
    Results results = results(run("spillway", 1));
    Results later = results(run(SCENARIO, "spillway", "second", 3));
    results.addAll(later, true);
    results.addAll(later, true);

    assertThat(results.rate(SCENARIO, Contender.SPILLWAY)).isEqualTo(2);
  }

  @Test
  void runsOfOtherSizesAreNeverKept() {
    Results results = results(run("hashmap", 1));
    results.add(
        new Run(SCENARIO, "spillway", "other", "", "", Map.of(Figure.RATE, 1L), Map.of()), true);

    assertThat(results.contenders(SCENARIO)).containsExactly("spillway");
  }

  @Test
  void aGeometricMeanNeedsItsWholeGroup() {
    Goal goal = Goal.geometricMean("Both", List.of(SCENARIO, "maps"), Peer.HASHMAP, 1);
    Results results =
        results(run("spillway", 8), run("hashmap", 1), run("maps", "spillway", "first", 1));
    assertThat(goal.figure.applyAsDouble(results)).isNaN();

    results.add(run("maps", "hashmap", "first", 2), false);
    assertThat(goal.figure.applyAsDouble(results)).isCloseTo(2, within(1e-9));
  }
}
