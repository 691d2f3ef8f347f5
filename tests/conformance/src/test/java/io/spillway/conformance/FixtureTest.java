package io.spillway.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The checkpoints that Spillway 0.1.0 wrote on Flink 1.20.5 must stay readable. */
class FixtureTest {
  static Stream<Arguments> formatsAndSetups() {
    return Stream.of(Fixture.CANONICAL, Fixture.OWN)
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

  @Test
  void restoresLargeCollectionsAndDeletions() throws Exception {
    try (Operator restored =
        new Operator(
            Backends.spillway(Map.of("mode", "never")),
            Fixture.SHAPE,
            1,
            List.of(stored(Fixture.OWN)))) {
      List<String> elements = Fixture.largeElements();
      assertThat(restored.state("large", Fixture.LIST).get()).containsExactlyElementsOf(elements);

      assertThat(restored.state("large", Fixture.MAP).keys())
          .containsExactlyInAnyOrderElementsOf(elements);
      assertThat(restored.state("large", Fixture.MAP).get(elements.get(77))).isEqualTo(77);
      assertThat(restored.state("gone", Fixture.VALUE).value()).isNull();
      // The large map loads as one entry, and no element of the cleared one is left.
      restored.idleUntil(
          () ->
              restored.gauge("heapEntries") > 0
                  && restored.gauge("spilledEntries") < Fixture.LARGE_ELEMENTS / 10);
    }
  }

  private static KeyedStateHandle stored(String format) throws Exception {
    if (format.equals(Fixture.OWN)) {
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
