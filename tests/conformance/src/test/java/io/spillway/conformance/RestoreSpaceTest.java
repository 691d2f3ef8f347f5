package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A restore says how much space it needs, and is refused only if it cannot fit. */
class RestoreSpaceTest {
  private static final ValueStateDescriptor<byte[]> VALUE =
      new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE);
  private static final Shape SHAPE = Shape.USUAL.withKeys(KeyType.LONG).withManagedBytes(1 << 20);

  /** They take 32 MiB. */
  private static final int KEYS = 8192;

  private static final int VALUE_BYTES = 4070;
  private static final Map<String, KeyedStateHandle> SNAPSHOTS = new HashMap<>();

  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();
  @TempDir private Path spillDirectory;

  @BeforeAll
  static void takeSnapshots() throws Exception {
    try (Operator own = filled(Backends.spillway(Map.of()));
        Operator hashmap = filled(Backends.hashmap())) {
      SNAPSHOTS.put("own", own.checkpoint().write().get(0));
      SNAPSHOTS.put("canonical", own.savepoint(SavepointFormatType.CANONICAL).write().get(0));
      SNAPSHOTS.put("hashmap", hashmap.checkpoint().write().get(0));
    }
  }

  @AfterAll
  static void dropSnapshots() {
    SNAPSHOTS.clear();
  }

  @ParameterizedTest(name = "{0}, {1} key groups")
  @CsvSource({"own, 128", "own, 64", "canonical, 128", "canonical, 64", "hashmap, 128"})
  void whatCannotFitIsRefusedBeforeItIsRead(String format, int groups) {
    KeyedStateHandle counted = new TrappedStorage().reading(SNAPSHOTS.get(format));
    AtomicLong calls = new AtomicLong();
    Trap.STORAGE.set(0, calls::set);
    Configuration config = config("1 mb");
    // Nothing says how well the records of Flink's formats will shrink.
    config.setString(Backends.PREFIX + "compression", String.valueOf(format.equals("own")));

    assertThatThrownBy(
            () -> new Subtask(config, SHAPE, KeyGroupRange.of(0, groups - 1), List.of(counted)))
        .hasMessageContainingAll(
            "cannot fit",
            "about " + groups / 4 + " MiB",
            "a quota of 1 MiB",
            spillDirectory.toString(),
            Backends.PREFIX + "disk-quota");
    assertThat(calls).hasValueLessThan(20);
  }

  @ParameterizedTest(name = "{0}, {1} key groups")
  @CsvSource({"own, 128", "own, 16", "canonical, 128", "hashmap, 16"})
  void whatJustFitsIsRestoredWithOneWarning(String format, int groups) throws Exception {
    restore(SNAPSHOTS.get(format), groups, (groups / 4 + 1) + " mb");
    assertThat(log.getMessages()).filteredOn(line -> line.contains("may not fit")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"own", "canonical"})
  void whatFitsWithEaseGetsNoWarning(String format) throws Exception {
    restore(SNAPSHOTS.get(format), 16, "12 mb");
    assertThat(log.getMessages()).isNotEmpty().noneMatch(line -> line.contains("may not fit"));
  }

  @Test
  void runningOutOnTheWaySaysWhatWasNeeded() {
    assertThatThrownBy(() -> restore(SNAPSHOTS.get("own"), 128, "26 mb"))
        .hasMessageContainingAll("would pass", "about 32 MiB", "plan for 64 MiB");
    assertThat(spillDirectory).isEmptyDirectory();
  }

  @Test
  void aSavepointMayBeFarLargerThanItsCompressedState() throws Exception {
    List<KeyedStateHandle> savepoint;
    try (Operator operator = new Operator(Backends.hashmap(), SHAPE)) {
      for (int key = 0; key < KEYS; key++) {
        operator.state(KeyType.LONG.key(key), VALUE).update(new byte[VALUE_BYTES]);
      }
      savepoint = operator.savepoint(SavepointFormatType.CANONICAL).write();
    }
    try (Operator restored = new Operator(config("2 mb"), SHAPE, 1, savepoint)) {
      assertThat(restored.state(KeyType.LONG.key(7), VALUE).value()).hasSize(VALUE_BYTES);
    }
  }

  /** The savepoint has the long key once for each element, and the store has it once. */
  @Test
  void aSavepointOfMapsMayBeFarLargerThanItsState() throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, IntSerializer.INSTANCE);
    Shape shape = SHAPE.withKeys(KeyType.TEXT);
    String padding = "k".repeat(4000);
    List<KeyedStateHandle> savepoint;
    try (Operator operator = new Operator(Backends.spillway(Map.of()), shape)) {
      for (int i = 0; i < 8000; i++) {
        operator.state(i % 20 + padding, maps).put(i, i);
      }
      savepoint = operator.savepoint(SavepointFormatType.CANONICAL).write();
    }
    try (Operator restored = new Operator(config("1 mb"), shape, 1, savepoint)) {
      assertThat(restored.state(0 + padding, maps).keys()).hasSize(400);
    }
  }

  private void restore(KeyedStateHandle snapshot, int groups, String quota) throws Exception {
    new Subtask(config(quota), SHAPE, KeyGroupRange.of(0, groups - 1), List.of(snapshot)).close();
  }

  private Configuration config(String quota) {
    return Backends.spillway(Map.of("disk-quota", quota, "dirs", spillDirectory.toString()));
  }

  private static Operator filled(Configuration config) throws Exception {
    Operator operator = new Operator(config, SHAPE);
    for (int key = 0; key < KEYS; key++) {
      byte[] value = new byte[VALUE_BYTES];
      new SplittableRandom(key).nextBytes(value);
      operator.state(KeyType.LONG.key(key), VALUE).update(value);
    }
    return operator;
  }
}
