package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Expired state leaves both tiers while the task is idle, and nothing else does. */
class ExpiryTest {
  private static final int KEYS = 6_000;
  private static final long TTL_MS = 60_000;
  private static final String PADDING = "x".repeat(100);

  private final AtomicLong nowMs = new AtomicLong(1_000_000);
  private final Shape shape = Shape.USUAL.withManagedBytes(1 << 20).withClock(nowMs::get);

  /** Expired state that is still there shows, so that a read tells whether it was removed. */
  private final StateTtlConfig.Builder ttl =
      StateTtlConfig.newBuilder(Duration.ofMillis(TTL_MS)).returnExpiredIfNotCleanedUp();

  private final ValueStateDescriptor<String> value =
      new ValueStateDescriptor<>("value", Types.STRING);
  private final ListStateDescriptor<String> list = new ListStateDescriptor<>("list", Types.STRING);
  private final MapStateDescriptor<String, String> map =
      new MapStateDescriptor<>("map", Types.STRING, Types.STRING);

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void expiredStateGoesAndTheRestStays(Setup setup) throws Exception {
    try (Operator operator = open(setup)) {
      write(operator, 1, "old");
      nowMs.addAndGet(TTL_MS / 2);
      write(operator, 3, "new");
      PendingSnapshot before = operator.savepoint(SavepointFormatType.CANONICAL);

      nowMs.addAndGet(TTL_MS / 2);
      idleUntilEntries(operator, KEYS);
      for (int key = 0; key < KEYS; key += 3) {
        assertThat(operator.state("key " + key, value).value()).isEqualTo("new" + PADDING);
        assertThat(operator.state("key " + key, list).get()).containsExactly("new" + PADDING);
        assertThat(operator.state("key " + key, map).keys()).containsExactly("new");
      }

      nowMs.addAndGet(TTL_MS);
      idleUntilEntries(operator, 0);
      try (Operator restored = new Operator(Backends.hashmap(), shape, 1, before.write())) {
        assertThat(restored.state("key 0", list).get())
            .containsExactly("old" + PADDING, "new" + PADDING);
        assertThat(restored.state("key 1", map).keys()).containsExactly("old");
      }
      operator.idleUntil(
          () -> operator.gauge("fileBytes") + operator.gauge("managedMemoryBytes") == 0);
      assertThat(operator.gauge("fileBytes") + operator.gauge("managedMemoryBytes")).isZero();
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void nothingGoesWhereBackgroundCleanupIsOff(Setup setup) throws Exception {
    ttl.disableCleanupInBackground();
    try (Operator operator = open(setup)) {
      write(operator, 1, "old");
      nowMs.addAndGet(2 * TTL_MS);
      write(operator, 2, "new");
      for (int key = 1; key < KEYS; key += 2) {
        assertThat(operator.state("key " + key, value).value()).isEqualTo("old" + PADDING);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void largeCollectionsExpireElementByElement(Setup setup) throws Exception {
    int elements = 30_000;
    try (Operator operator = open(setup)) {
      for (String age : List.of("old", "new")) {
        for (int i = 0; i < elements; i++) {
          operator.state("key", list).add(age + PADDING);
          operator.state("key", map).put(age + i, PADDING + i);
        }
        nowMs.addAndGet(TTL_MS / 2);
      }
      idleUntil(
          operator,
          () ->
              operator.gauge("heapEntries") + operator.gauge("spilledEntries") < elements * 1.1
                  && holdsOnlyNew(operator));
      assertThat(operator.state("key", list).get()).hasSize(elements).containsOnly("new" + PADDING);
      assertThat(operator.state("key", map).keys())
          .hasSize(elements)
          .allMatch(key -> key.startsWith("new"));

      nowMs.addAndGet(TTL_MS);
      idleUntilEntries(operator, 0);
      operator.idleUntil(() -> operator.gauge("heapEntries") + operator.gauge("spilledBytes") == 0);
      assertThat(operator.gauge("heapEntries") + operator.gauge("spilledBytes")).isZero();
    }
  }

  /** Reading an expired element would remove it, so this reads a restored copy. */
  private boolean holdsOnlyNew(Operator operator) {
    try (Operator copy =
        new Operator(
            Backends.hashmap(),
            shape,
            1,
            operator.savepoint(SavepointFormatType.CANONICAL).write())) {
      return copy.state("key", list).get().iterator().next().startsWith("new")
          && StreamSupport.stream(copy.state("key", map).keys().spliterator(), false)
              .allMatch(key -> key.startsWith("new"));
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private Operator open(Setup setup) throws Exception {
    List.of(value, list, map).forEach(descriptor -> descriptor.enableTimeToLive(ttl.build()));
    return new Operator(setup.config(), shape);
  }

  private void write(Operator operator, int keyStep, String age) throws Exception {
    for (int key = 0; key < KEYS; key += keyStep) {
      operator.state("key " + key, value).update(age + PADDING);
      operator.state("key " + key, list).add(age + PADDING);
      operator.state("key " + key, map).put(age, PADDING);
    }
  }

  /**
   * An entry that moves during a pass waits for the next one. So the clock, which may not advance,
   * steps back and forth to start more.
   */
  private void idleUntil(Operator operator, BooleanSupplier condition) throws InterruptedException {
    long latestMs = nowMs.get();
    operator.idleUntil(
        () -> {
          nowMs.set(latestMs - System.currentTimeMillis() / 700 % 2 * TTL_MS / 4);
          return condition.getAsBoolean();
        });
    nowMs.set(latestMs);
  }

  private void idleUntilEntries(Operator operator, int entries) throws InterruptedException {
    var backend = (AbstractKeyedStateBackend<?>) operator.subtasks.get(0).backend;
    idleUntil(operator, () -> backend.numKeyValueStateEntries() <= entries);
    assertThat(backend.numKeyValueStateEntries()).isEqualTo(entries);
  }
}
