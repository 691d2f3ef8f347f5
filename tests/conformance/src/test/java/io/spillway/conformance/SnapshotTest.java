package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A snapshot holds the state of the moment of its barrier, wherever it is restored. */
class SnapshotTest {
  static Stream<Arguments> setupsAndMaxParallelisms() {
    return Setup.all()
        .flatMap(setup -> Stream.of(1, 128, 32_768).map(groups -> Arguments.of(setup, groups)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void overlappingSnapshotsAreWrittenWhileRecordsGoOn(Setup setup) throws Exception {
    try (Twins twins = new Twins(setup, Shape.USUAL.withManagedBytes(512 << 10))) {
      twins.run(6_000);
      var atFirst = twins.expectedContents();
      PendingSnapshot first = twins.tested().checkpoint();
      twins.run(1_000);
      PendingSnapshot cancelled = twins.tested().checkpoint();
      twins.run(1_000);
      var atSecond = twins.expectedContents();
      PendingSnapshot second = twins.tested().savepoint(SavepointFormatType.CANONICAL);
      twins.scan();
      var atThird = twins.expectedContents();
      PendingSnapshot third = twins.tested().checkpoint();

      // Snapshots end in another order than they began, so each must keep its own view alive.
      cancelled.cancel();
      var thirdWritten = third.writeInBackground();
      var firstWritten = first.writeInBackground();
      twins.run(3_000);
      twins.assertRestoresTo(thirdWritten.get(1, TimeUnit.MINUTES), atThird);
      twins.assertRestoresTo(firstWritten.get(1, TimeUnit.MINUTES), atFirst);
      twins.run(1_000);
      var secondWritten = second.writeInBackground();
      twins.scan();
      twins.assertRestoresTo(secondWritten.get(1, TimeUnit.MINUTES), atSecond);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0} maxParallelism={1}")
  @MethodSource("setupsAndMaxParallelisms")
  void restoresAndRescales(Setup setup, int maxParallelism) throws Exception {
    try (Twins twins = new Twins(setup, Shape.USUAL.withMaxParallelism(maxParallelism))) {
      twins.run(4_000);
      twins.restartFromCheckpoint(Math.min(2, maxParallelism));
      twins.run(2_000);
      twins.scan();
      twins.restartFromCheckpoint(1);
      twins.run(1_000);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void restoredStateSurvivesWithoutBeingRegistered(Setup setup) throws Exception {
    try (Twins twins = new Twins(setup, Shape.USUAL.withKeys(KeyType.TUPLE))) {
      twins.run(4_000);
      twins.restartFromCheckpoint(2);
      twins.restart(twins.tested().savepoint(SavepointFormatType.NATIVE), setup.config(), 3);
      twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), setup.config(), 1);
      twins.scan();
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0} keys={1}")
  @MethodSource("io.spillway.conformance.DifferentialTest#setupsAndKeyTypes")
  void canonicalSavepointsGoToHashmapAndBack(Setup setup, KeyType keys) throws Exception {
    // Past 128 key groups, the format spends a second byte on the group.
    int maxParallelism = keys == KeyType.LONG ? 129 : 128;
    Shape shape = Shape.USUAL.withKeys(keys).withMaxParallelism(maxParallelism);
    // Hashmap's savepoint hands a null map value to the serializer, and Long's cannot take one.
    List<Script> scripts = new ArrayList<>(Script.all(setup.sharesValues()));
    scripts.removeIf(script -> script.toString().equals("long maps"));
    try (Twins twins = new Twins(setup, shape, scripts)) {
      twins.run(4_000);
      twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), Backends.hashmap(), 2);
      twins.assertSameContents();
      twins.run(1_000);
      twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), setup.config(), 1);
      twins.run(1_000);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "keys={0} compressed={1}")
  @CsvSource({"TEXT, false", "LONG, true", "TUPLE, false"})
  void checkpointsOfHashmapRestore(KeyType keys, boolean compressed) throws Exception {
    Setup setup = Setup.shared().findFirst().orElseThrow();
    Shape shape =
        compressed ? Shape.USUAL.withKeys(keys).withCompression() : Shape.USUAL.withKeys(keys);
    try (Twins twins = new Twins(setup, Backends.hashmap(), shape, Script.all(true))) {
      twins.run(4_000);
      twins.restart(twins.tested().checkpoint(), Backends.hashmap(), 3);
      twins.restart(twins.tested().checkpoint(), setup.config(), 2);
      twins.assertSameContents();
      twins.run(1_000);
      twins.restartFromCheckpoint(1);
      twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), setup.config(), 1);
      twins.assertSameContents();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#all")
  void mapEmptiedByItsIteratorStaysEmpty(Setup setup) throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, IntSerializer.INSTANCE);
    int keys = 2_000;
    List<KeyedStateHandle> checkpoint;
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < keys; key++) {
        operator.state("key " + key, maps).put(key, key);
      }
      for (int key = 0; key < keys; key += 2) {
        var entries = operator.state("key " + key, maps).iterator();
        entries.next();
        entries.remove();
      }
      checkpoint = operator.checkpoint().write();
    }
    try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, checkpoint)) {
      for (int key = 0; key < keys; key++) {
        assertThat(restored.state("key " + key, maps).isEmpty()).isEqualTo(key % 2 == 0);
      }
    }
  }
}
