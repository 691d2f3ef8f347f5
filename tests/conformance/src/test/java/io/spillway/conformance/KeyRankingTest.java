package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The gauges that name the hottest and the largest keys. */
class KeyRankingTest {
  private static final Shape SHAPE = Shape.USUAL.withMaxParallelism(4);
  private static final ValueStateDescriptor<Long> COUNT =
      new ValueStateDescriptor<>("count", Types.LONG);
  private static final ValueStateDescriptor<String> TEXT =
      new ValueStateDescriptor<>("text", Types.STRING);
  private static final ListStateDescriptor<String> LIST =
      new ListStateDescriptor<>("list", Types.STRING);
  private static final MapStateDescriptor<Integer, String> MAP =
      new MapStateDescriptor<>("map", Types.INT, Types.STRING);

  private static final Pattern SHOWN_KEY = Pattern.compile("'([^']*)'");

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void theHottestKeysHaveTheirShares(String mode) throws Exception {
    try (Operator operator = new Operator(config(mode, "plain"), SHAPE)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      operator.state("lonely", TEXT).update("");
      SplittableRandom random = new SplittableRandom(1);
      for (int i = 0; i < 10_000; i++) {
        double point = random.nextDouble();
        String key = point < 0.4 ? "first" : point < 0.6 ? "second" : "other " + i;
        operator.state(key, COUNT).update(1L);
      }
      operator.idleUntilAsserted(
          () -> {
            assertThat(keysIn(gauges.value("hottestKeys"))).containsExactly("first", "second");
            assertThat((Double) gauges.value("hottestKeyShare")).isCloseTo(0.4, within(0.05));
          });
      assertThat((String) gauges.value("hottestKeys")).matches("count: .* (39|40|41).\\d%, .*%");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void theLargestKeysAreFoundWholeOrSplitAndLeaveWhenCleared(String mode) throws Exception {
    try (Operator operator = new Operator(config(mode, "plain"), SHAPE)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      fill(operator);
      operator.idleUntilAsserted(
          () -> {
            assertThat(keysIn(gauges.value("state.text.largestKeys")))
                .containsExactly("text 999", "text 998", "text 997", "text 996", "text 995");
            assertThat(keysIn(gauges.value("state.list.largestKeys")))
                .containsExactly("long", "short");
            assertThat(gauges.read("state.list.largestKeyBytes"))
                .isBetween(20_000_000L, 21_000_000L);
            assertThat(gauges.read("state.map.largestKeyBytes"))
                .isBetween(30_000_000L, 32_000_000L);
          });
      assertThat((String) gauges.value("largestKeys")).matches("map: .*; list: .*; text: .*");

      operator.state("wide", MAP).clear();
      operator.idleUntilAsserted(
          () ->
              assertThat(keysIn(gauges.value("state.map.largestKeys"))).containsExactly("narrow"));
    }
  }

  @Test
  void restoredKeysAreFoundUnusedAndHashedAsByTheTool(@TempDir Path dir) throws Exception {
    List<KeyedStateHandle> handles;
    try (Operator operator = new Operator(config("always", "none"), SHAPE)) {
      for (int i = 0; i < 100; i++) {
        operator.state("secret", TEXT).update("x".repeat(5000));
      }
      operator.state("other", TEXT).update("x");
      Gauges gauges = operator.subtasks.get(0).gauges;
      operator.idleUntilAsserted(
          () -> assertThat(gauges.read("state.text.spilledEntries")).isEqualTo(2));
      assertThat(List.of(gauges.value("hottestKeys"), gauges.value("largestKeys")))
          .containsOnly("");
      handles = operator.checkpoint().write();
    }
    Matcher largest =
        Pattern.compile("key (\\p{XDigit}{16})")
            .matcher(new ToolRun("inspect", Metadata.write(dir, SHAPE, handles)).output());
    assertThat(largest.find()).isTrue();

    Configuration byDefault = Backends.spillway(Map.of("mode", "always"));
    try (Operator restored = new Operator(byDefault, SHAPE, 1, handles)) {
      restored.state("unused", TEXT);
      restored.idleUntilAsserted(
          () ->
              assertThat((String) restored.subtasks.get(0).gauges.value("largestKeys"))
                  .matches("text: " + largest.group(1) + " 4.9 KiB, \\p{XDigit}{16} 9 B"));
    }
  }

  @Test
  void aKeyCannotBeGuessedByRunningItThroughAnotherJob() throws Exception {
    Set<Object> names = new HashSet<>();
    for (int run = 0; run < 2; run++) {
      try (Operator operator = new Operator(Backends.spillway(Map.of()), SHAPE)) {
        operator.state("555-0100", TEXT).update("x");
        operator.awaitGaugeAbove("largestKeyBytes", 0);
        names.add(operator.subtasks.get(0).gauges.value("largestKeys"));
      }
    }
    assertThat(names).hasSize(2);
  }

  private static void fill(Operator operator) throws Exception {
    for (int number = 0; number < 1000; number++) {
      operator.state("text " + number, TEXT).update("x".repeat(64 * Math.max(0, number - 900)));
    }
    operator.state("short", LIST).add("x");
    operator.state("narrow", MAP).put(0, "x");
    for (int number = 0; number < 3000; number++) {
      operator.state("wide", MAP).put(number, "x".repeat(10_000));
      if (number < 2000) {
        operator.state("long", LIST).add("x".repeat(10_000));
      }
    }
  }

  private static Configuration config(String mode, String insights) {
    return Backends.spillway(
        Map.of("mode", mode, "metrics.insights", insights, "metrics.per-state", "true"));
  }

  private static String[] keysIn(Object text) {
    return SHOWN_KEY.matcher((String) text).results().map(it -> it.group(1)).toArray(String[]::new);
  }
}
