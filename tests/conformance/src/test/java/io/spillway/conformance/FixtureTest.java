package io.spillway.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The checkpoints that Spillway 0.1.0 wrote on Flink 1.20.5 must stay readable. */
class FixtureTest {
  static Stream<Arguments> formatsAndSetups() {
    return Stream.concat(Stream.of(Fixture.CANONICAL), Fixture.OWN.stream())
        .flatMap(format -> Setup.all().map(setup -> Arguments.of(format, setup)));
  }

  @ParameterizedTest(name = "{0} {1}")
  @MethodSource("formatsAndSetups")
  void restoresEveryKindOfState(String format, Setup setup) throws Exception {
    // Two subtasks, so that one of them starts from an offset in the middle.
    try (Operator restored =
        new Operator(setup.config(), Fixture.SHAPE, 2, List.of(stored(format)))) {
      assertThat(restored.state("ash", Fixture.VALUE).value()).isEqualTo(1L);
      assertThat(restored.state("", Fixture.VALUE).value()).isEqualTo(Long.MIN_VALUE);
      assertThat(restored.state("\u00e9rable", Fixture.VALUE).value()).isEqualTo(-3L);

      assertThat(restored.state("ash", Fixture.LIST).get()).containsExactly("a,b", "", ",");
      assertThat(restored.state("birch", Fixture.LIST).get()).containsExactly("only");

      assertThat(restored.state("ash", Fixture.MAP).entries())
          .map(stored -> entry(stored.getKey(), stored.getValue()))
          .containsExactlyInAnyOrder(entry("one", 1), entry("nothing", null));
      assertThat(restored.state("cedar", Fixture.MAP).keys()).containsExactly("");
      assertThat(restored.state("cedar", Fixture.MAP).get("")).isEqualTo(-1);

      assertThat(restored.state("birch", Fixture.SUM).get()).isEqualTo(42L);
      assertThat(restored.state("elm", Fixture.DIGITS).get()).isEqualTo("<47>");

      assertThat(Fixture.windowed(restored, "a", "bc").value()).isEqualTo("first");
      assertThat(Fixture.windowed(restored, "ab", "c").value()).isEqualTo("second");
      assertThat(Fixture.windowed(restored, "a", "").value()).isEqualTo("third");
      assertThat(Fixture.windowed(restored, "a", "n".repeat(300)).value()).isEqualTo("fourth");
    }
  }

  @ParameterizedTest(name = "{0} {1}")
  @MethodSource("formatsAndSetups")
  void restoresTimersInOrder(String format, Setup setup) throws Exception {
    try (Operator restored =
        new Operator(setup.config(), Fixture.SHAPE, 1, List.of(stored(format)))) {
      var timers = restored.subtasks.get(0).timers(Fixture.TIMERS, Namespaces.TEXT);
      List<String> fired = new ArrayList<>();
      for (var timer = timers.poll(); timer != null; timer = timers.poll()) {
        fired.add(timer.getTimestamp() + "/" + timer.getKey() + "/" + timer.getNamespace());
      }
      assertThat(fired)
          .containsExactly(
              "-5/fir/", "1000/ash/early", "2000/birch/early", "9223372036854775807/ash/late");
    }
  }

  static List<String> ownFormats() {
    return Fixture.OWN;
  }

  /**
   * Each checkpoint has the large collections, for as long as they are in old files and afterwards.
   */
  @ParameterizedTest
  @MethodSource("ownFormats")
  void laterCheckpointsBuildOnItAndThenReplaceIt(String format, @TempDir Path directory)
      throws Exception {
    Configuration config = Backends.incremental(Backends.spillway(Map.of("mode", "random")));
    Path copy = directory.resolve("restored");
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(
            FixtureTest.class.getResource("/fixtures/" + format).toURI()),
        new org.apache.flink.core.fs.Path(copy.toUri()),
        false);
    Coordinator coordinator = new Coordinator(directory.resolve("later"), 1);
    Coordinator.Checkpoint first =
        coordinator.claim(
            StoredCheckpoint.in(copy, KeyGroupRange.of(0, Fixture.SHAPE.maxParallelism - 1)));
    Set<String> oldFiles = first.names();
    int mixed = 0;
    try (Operator operator = new Operator(config, Fixture.SHAPE, 1, first.handles)) {
      for (int round = 0;
          !Collections.disjoint(coordinator.retained.getLast().names(), oldFiles);
          round++, mixed++) {
        assertThat(round).isLessThan(100);
        for (int key = 0; key < 200; key++) {
          operator.state("key " + key, Fixture.VALUE).update((long) round);
        }
        try (Operator restored =
            new Operator(config, Fixture.SHAPE, 2, coordinator.take(operator).handles)) {
          assertThat(restored.state("key 7", Fixture.VALUE).value()).isEqualTo(round);
          assertLargeCollections(restored);
        }
      }
    }
    assertThat(mixed).isGreaterThan(3);
    assertThat(copy.toFile().list()).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("ownFormats")
  void restoresLargeCollectionsAndDeletions(String format) throws Exception {
    try (Operator restored =
        new Operator(
            Backends.spillway(Map.of("mode", "never")),
            Fixture.SHAPE,
            1,
            List.of(stored(format)))) {
      assertLargeCollections(restored);
      for (int number = 0; number < Fixture.TEXTS; number++) {
        assertThat(Fixture.windowed(restored, "text", "n" + number).value())
            .isEqualTo(format.equals("spillway-v1") ? null : Fixture.largeElement(number));
      }
      // The large map loads as one entry, and no element of the cleared one is left.
      restored.idleUntil(
          () ->
              restored.gauge("heapEntries") > 0
                  && restored.gauge("spilledEntries") < Fixture.LARGE_ELEMENTS / 10);
    }
  }

  private static void assertLargeCollections(Operator restored) throws Exception {
    List<String> elements = Fixture.largeElements();
    assertThat(restored.state("large", Fixture.LIST).get()).containsExactlyElementsOf(elements);

    assertThat(restored.state("large", Fixture.MAP).keys())
        .containsExactlyInAnyOrderElementsOf(elements);
    assertThat(restored.state("large", Fixture.MAP).get(elements.get(77))).isEqualTo(77);
    assertThat(restored.state("gone", Fixture.VALUE).value()).isNull();
  }

  private static KeyedStateHandle stored(String format) throws Exception {
    if (Fixture.OWN.contains(format)) {
      return StoredCheckpoint.in(
          Path.of(FixtureTest.class.getResource("/fixtures/" + format).toURI()),
          KeyGroupRange.of(0, Fixture.SHAPE.maxParallelism - 1));
    }
    long[] offsets =
        new String(read(".offsets"), UTF_8).lines().mapToLong(Long::parseLong).toArray();
    return new KeyGroupsSavepointStateHandle(
        new KeyGroupRangeOffsets(0, offsets.length - 1, offsets),
        new ByteStreamStateHandle(Fixture.CANONICAL, read(".bin")));
  }

  private static byte[] read(String extension) throws IOException {
    try (InputStream in =
        FixtureTest.class.getResourceAsStream("/fixtures/" + Fixture.CANONICAL + extension)) {
      return in.readAllBytes();
    }
  }
}
