package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random operations on every kind of state give the same results as on hashmap. */
class DifferentialTest {
  static Stream<Arguments> setupsAndKeyTypes() {
    return Setup.all()
        .flatMap(
            setup ->
                Stream.of(KeyType.TEXT, KeyType.LONG, KeyType.TUPLE)
                    .map(keys -> Arguments.of(setup, keys)));
  }

  @ParameterizedTest(name = "{0} keys={1}")
  @MethodSource("setupsAndKeyTypes")
  void recordsAndScans(Setup setup, KeyType keys) throws Exception {
    try (Twins twins = new Twins(setup, Shape.USUAL.withKeys(keys))) {
      for (int round = 0; round < 3; round++) {
        twins.run(5_000);
        twins.scan();
      }
      twins.assertSameContents();

      if (setup.forcesSpilling()) {
        twins.tested().awaitGaugeAbove("spilledEntries", 0);
        twins.tested().awaitGaugeAbove("managedMemoryReads", 1_000);
      } else if (setup.mode.equals("never")) {
        twins.tested().awaitGaugeAbove("heapEntries", 1_000);
        assertThat(twins.tested().gauge("spilledEntries")).isZero();
        assertThat(twins.tested().gauge("managedMemoryReads")).isZero();
      }
    }
  }

  /**
   * Most of them then share partitions in the store, and have none on the heap while they are empty
   * there.
   */
  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void manyKeyGroups(Setup setup) throws Exception {
    try (Twins twins =
        new Twins(setup, Shape.USUAL.withMaxParallelism(2048).withManagedBytes(1 << 20))) {
      twins.run(8_000);
      twins.scan();
      twins.restartFromCheckpoint(2);
      twins.run(4_000);
      twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), setup.config(), 1);
      twins.run(1_000);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void stateLargerThanManagedMemory(Setup setup) throws Exception {
    try (Twins twins = new Twins(setup, Shape.USUAL.withManagedBytes(256 << 10))) {
      twins.run(20_000);
      twins.scan();
      twins.restartFromCheckpoint(1);
      twins.run(5_000);
      twins.assertSameContents();

      if (setup.mode.equals("always")) {
        twins.tested().awaitGaugeAbove("fileBytes", 0);
        twins.tested().awaitGaugeAbove("fileReads", 1_000);
      }
    }
  }
}
