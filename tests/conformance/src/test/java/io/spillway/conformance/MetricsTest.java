package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The gauges of sizes and rates, against what a test has done. */
class MetricsTest {
  private static final int KEYS = 2000;
  private static final String TEXT = "x".repeat(1000);

  private final ValueStateDescriptor<String> value =
      new ValueStateDescriptor<>("value", Types.STRING);
  private final ListStateDescriptor<String> list = new ListStateDescriptor<>("list", Types.STRING);

  @Test
  void anOperatorWithoutStateHasRatesOfZero() throws Exception {
    try (Operator operator = new Operator(Backends.spillway(Map.of()), Shape.USUAL)) {
      assertThat(List.of("accessesPerSecond", "spillBytesPerSecond", "loadBytesPerSecond"))
          .map(operator.subtasks.get(0).gauges::value)
          .containsOnly(0.0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void statesAndTimersAreCountedInTheirTier(String mode) throws Exception {
    boolean spills = mode.equals("always");
    String tier = spills ? "spilled" : "heap";
    Map<String, String> options = Map.of("mode", mode, "metrics.per-state", "true");
    try (Operator operator = new Operator(Backends.spillway(options), Shape.USUAL)) {
      Gauges gauges = operator.subtasks.get(0).gauges;
      for (int number = 0; number < KEYS; number++) {
        String key = "key " + number;
        operator.state(key, value).update(TEXT);
        operator.state("key " + number % (KEYS / 4), list).add("element");
        operator
            .select(key)
            .timers("timers", Namespaces.TEXT)
            .add(new TimerHeapInternalTimer<>(number, key, ""));
      }
      assertThat(operator.state("key 0", list).get()).hasSize(4);
      operator.idleUntilAsserted(
          () -> {
            assertThat(gauges.read("state.value." + tier + "Entries")).isEqualTo(KEYS);
            assertThat(gauges.read("state.list." + tier + "Entries")).isEqualTo(KEYS / 4);
            // The first timer never spills.
            assertThat(gauges.read("spilledTimers")).isEqualTo(spills ? KEYS - 1 : 0);
            assertThat(gauges.read("heapTimers")).isEqualTo(spills ? 1 : KEYS);
          });

      assertThat(gauges.read("state.value." + tier + "Bytes"))
          .isBetween(1000L * KEYS, 1200L * KEYS);
      assertThat((Double) gauges.value("state.value.hitRate"))
          .isCloseTo(spills ? 0 : 1, within(1e-9));
      assertThat((Double) gauges.value("hitRate")).isCloseTo(spills ? 0 : 1, within(0.1));
      assertThat((Double) gauges.value("state.value.spillBytesPerSecond") > 0).isEqualTo(spills);
      assertThat((Double) gauges.value("state.list.loadBytesPerSecond") > 0).isEqualTo(spills);
      assertThat(gauges.value("state.value.loadBytesPerSecond")).isEqualTo(0.0);
      assertThat(gauges.read("garbageBytes") > 0).isEqualTo(spills);
      assertThat(gauges.read("heapBudgetCause")).isZero();
      assertThat(gauges.read("secondsUntilDiskFull")).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void expiredBytesAreWhatTheLastSweepRemoved(String mode) throws Exception {
    AtomicLong nowMs = new AtomicLong();
    StateTtlConfig ttl = StateTtlConfig.newBuilder(Duration.ofMillis(1000)).build();
    value.enableTimeToLive(ttl);
    list.enableTimeToLive(ttl);
    try (Operator operator =
        new Operator(Backends.spillway(Map.of("mode", mode)), Shape.USUAL.withClock(nowMs::get))) {
      for (int number = 0; number < 2 * KEYS; number++) {
        nowMs.set(number < KEYS ? 0 : 900);
        operator.state("key " + number, value).update(TEXT);
        operator.state("key " + number % KEYS, list).add(TEXT + number);
      }
      operator.idleUntilAsserted(() -> assertThat(operator.gauge("largestKeyBytes")).isPositive());
      assertThat(operator.gauge("expiredBytes")).isZero();

      nowMs.set(1500);
      operator.idleUntilAsserted(
          () -> assertThat(operator.gauge("expiredBytes")).isBetween(2000L * KEYS, 2400L * KEYS));
      assertThat(operator.subtasks.get(0).gauges.names()).noneMatch(it -> it.startsWith("state."));
    }
  }

  @Test
  void growingFilesGiveTheTimeUntilTheQuotaIsFull(@TempDir Path dir) throws Exception {
    Map<String, String> options =
        Map.of("mode", "always", "disk-quota", "10 gb", "dirs", dir.toString());
    try (Operator operator =
        new Operator(Backends.spillway(options), Shape.USUAL.withManagedBytes(1 << 20))) {
      AtomicLong keys = new AtomicLong();
      operator.idleUntilAsserted(
          () -> {
            for (int i = 0; i < 10; i++) {
              operator.state("key " + keys.incrementAndGet(), value).update(TEXT);
            }
            assertThat(operator.gauge("secondsUntilDiskFull")).isPositive();
          });
    }
  }
}
