package io.spillway.conformance;

import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;
import static org.apache.flink.core.execution.SavepointFormatType.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Where the peers disagree, a job follows the one that its state comes from. It tells which by
 * whether a change after {@code update()} shows in state.
 */
class OriginTest {
  private static final Shape SHAPE = Shape.USUAL.withMaxParallelism(8);
  private static final int KEYS = 2_000;

  @RegisterExtension private final LoggerAuditingExtension log = Traces.newLog();

  private Coordinator coordinator;

  @BeforeEach
  void startCoordinator(@TempDir Path directory) throws Exception {
    coordinator = new Coordinator(directory, 1);
  }

  @ParameterizedTest
  @EnumSource
  void thePeersCanBeToldApart(Peer peer) throws Exception {
    assertFollows(peer, peer.config(), 1, List.of());
  }

  @Test
  void freshJobFollowsHashmap() throws Exception {
    assertFollows(Peer.HASHMAP, defaults(), 1, List.of());
  }

  @ParameterizedTest
  @CsvSource({"HASHMAP, 1", "HASHMAP, 3", "ROCKSDB, 1", "ROCKSDB, 3"})
  void canonicalSavepointShowsItsOrigin(Peer origin, int parallelism) throws Exception {
    assertFollows(origin, defaults(), parallelism, savepointOf(origin, KEYS));
  }

  @Test
  void theLogGivesTheReasonAndTheLineThatPinsTheChoice() throws Exception {
    new Operator(defaults(), SHAPE, 1, savepointOf(Peer.ROCKSDB, KEYS)).close();
    new Operator(defaults(), SHAPE, 1, savepointOf(Peer.ROCKSDB, 2)).close();

    assertThat(log.getMessages())
        .filteredOn(line -> line.startsWith("Spillway behaves"))
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .contains("as RocksDB", "are sorted")
                    .endsWith("state.backend.spillable.values: copied"),
            line ->
                assertThat(line)
                    .contains("as hashmap", "too few keys")
                    .endsWith("state.backend.spillable.values: shared"));
  }

  /** Later releases must find it there. */
  @Test
  void theChoiceIsAmongTheOptionsOfEachState() throws Exception {
    try (Operator operator = new Operator(Backends.spillway(Map.of("values", "copied")), SHAPE)) {
      write(operator, 1);
      writeTimers(operator, 1);
      var savepoint = (KeyGroupsStateHandle) operator.savepoint(CANONICAL).write().get(0);
      var header = new KeyedBackendSerializationProxy<>(getClass().getClassLoader());
      try (InputStream in = savepoint.openInputStream()) {
        header.read(new DataInputViewStreamWrapper(in));
      }
      assertThat(header.getStateMetaInfoSnapshots())
          .map(state -> state.getOption("spillway.values"))
          .containsExactly("copied", "copied");
    }
  }

  @Test
  void sortedKeysOfOneMapAreNoEvidence() throws Exception {
    try (Operator hashmap = new Operator(Backends.hashmap(), SHAPE)) {
      var map = hashmap.state("key", new MapStateDescriptor<>("map", Integer.class, Integer.class));
      for (int key = 0; key < KEYS; key++) {
        map.put(key, key);
      }
      assertFollows(Peer.HASHMAP, defaults(), 1, hashmap.savepoint(CANONICAL).write());
    }
  }

  @Test
  void checkpointOfHashmapFollowsHashmap() throws Exception {
    try (Operator hashmap = new Operator(Backends.hashmap(), SHAPE)) {
      write(hashmap, KEYS);
      assertFollows(Peer.HASHMAP, defaults(), 1, hashmap.checkpoint().write());
    }
  }

  @ParameterizedTest
  @CsvSource({"1", "3"})
  void fewKeysAreNoEvidence(int keys) throws Exception {
    assertFollows(Peer.HASHMAP, defaults(), 1, savepointOf(Peer.ROCKSDB, keys));
  }

  @Test
  void timersInOrderAreNoEvidence() throws Exception {
    try (Operator hashmap = new Operator(Backends.hashmap(), SHAPE)) {
      writeTimers(hashmap, 1);
      assertFollows(Peer.HASHMAP, defaults(), 1, hashmap.savepoint(CANONICAL).write());
    }
  }

  @Test
  void timersOutOfOrderDoNotHideRocksDb() throws Exception {
    Configuration config = Backends.rocksdb();
    config.setString("state.backend.rocksdb.timer-service.factory", "HEAP");
    try (Operator rocksdb = new Operator(config, SHAPE)) {
      write(rocksdb, KEYS);
      writeTimers(rocksdb, 7_919);
      assertFollows(Peer.ROCKSDB, defaults(), 1, rocksdb.savepoint(CANONICAL).write());
    }
  }

  @ParameterizedTest
  @CsvSource({"0", "1"})
  void evidenceWinsWhenPartsOfASavepointMerge(int busySubtask) throws Exception {
    assertFollows(Peer.ROCKSDB, defaults(), 1, skewedSavepointOfRocksDb(busySubtask));
  }

  @ParameterizedTest(name = "{0}, busy subtask {1}")
  @MethodSource("snapshotsAndSubtasks")
  void evidenceWinsWhenOurSubtasksMergeLater(Snapshot kind, int busySubtask) throws Exception {
    List<KeyedStateHandle> savepoint = skewedSavepointOfRocksDb(busySubtask);
    try (Operator apart = new Operator(kind.config(), SHAPE, 2, savepoint)) {
      // What the subtask without evidence writes now must not count as evidence for hashmap.
      write(apart, KEYS);
      assertFollows(Peer.ROCKSDB, defaults(), 1, take(kind, apart));
    }
  }

  @ParameterizedTest(name = "{0} of state from {1}")
  @MethodSource("snapshotsAndPeers")
  void originSurvivesOurSnapshots(Snapshot kind, Peer origin) throws Exception {
    List<KeyedStateHandle> handles = savepointOf(origin, KEYS);
    for (int parallelism : new int[] {1, 3, 2}) {
      try (Operator spillway = new Operator(kind.config(), SHAPE, parallelism, handles)) {
        write(spillway, KEYS);
        handles = take(kind, spillway);
      }
      assertFollows(origin, defaults(), 1, handles);
    }
  }

  @ParameterizedTest
  @EnumSource
  void originSurvivesBeforeTheJobAsksForState(Snapshot kind) throws Exception {
    try (Operator spillway =
        new Operator(kind.config(), SHAPE, 1, savepointOf(Peer.ROCKSDB, KEYS))) {
      assertFollows(Peer.ROCKSDB, defaults(), 1, take(kind, spillway));
    }
  }

  @ParameterizedTest
  @EnumSource
  void originSurvivesOnceTheStateIsEmpty(Snapshot kind) throws Exception {
    List<KeyedStateHandle> handles = savepointOf(Peer.ROCKSDB, KEYS);
    for (int generation = 0; generation < 2; generation++) {
      try (Operator spillway = new Operator(kind.config(), SHAPE, 1, handles)) {
        for (int key = 0; key < KEYS; key++) {
          accounts(spillway, key).clear();
        }
        handles = take(kind, spillway);
      }
      assertFollows(Peer.ROCKSDB, defaults(), 2, handles);
    }
  }

  @ParameterizedTest
  @CsvSource({"HASHMAP, HASHMAP", "HASHMAP, ROCKSDB", "ROCKSDB, HASHMAP", "ROCKSDB, ROCKSDB"})
  void peersRestoreOurCanonicalSavepoint(Peer origin, Peer next) throws Exception {
    try (Operator spillway = new Operator(defaults(), SHAPE, 2, savepointOf(origin, KEYS))) {
      accounts(spillway, 0).update(new Account("changed", 0));
      try (Operator peer =
          new Operator(next.config(), SHAPE, 1, spillway.savepoint(CANONICAL).write())) {
        for (int key = 0; key < KEYS; key++) {
          assertThat(accounts(peer, key).value())
              .isEqualTo(new Account(key == 0 ? "changed" : "owner", key));
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"ROCKSDB, shared, HASHMAP", "HASHMAP, copied, ROCKSDB"})
  void optionWins(Peer origin, String values, Peer expected) throws Exception {
    Configuration config = Backends.spillway(Map.of("values", values));
    List<KeyedStateHandle> savepoint = savepointOf(origin, KEYS);
    assertFollows(expected, config, 1, savepoint);
    for (Snapshot kind : Snapshot.values()) {
      try (Operator spillway = new Operator(kind.config(), SHAPE, 1, savepoint)) {
        assertFollows(expected, config, 1, take(kind, spillway));
      }
    }
  }

  static Stream<Arguments> snapshotsAndPeers() {
    return Stream.of(Snapshot.values())
        .flatMap(kind -> Stream.of(Peer.values()).map(peer -> Arguments.of(kind, peer)));
  }

  static Stream<Arguments> snapshotsAndSubtasks() {
    return Stream.of(Snapshot.values())
        .flatMap(kind -> Stream.of(0, 1).map(subtask -> Arguments.of(kind, subtask)));
  }

  private static Configuration defaults() {
    return Backends.spillway(Map.of());
  }

  /** Tries keys of every subtask. */
  private static void assertFollows(
      Peer expected, Configuration config, int parallelism, List<KeyedStateHandle> handles)
      throws Exception {
    try (Operator operator = new Operator(config, SHAPE, parallelism, handles)) {
      List<Peer> followed = new ArrayList<>();
      for (int key = 0; key < 30; key++) {
        ValueState<Account> state = accounts(operator, key);
        Account account = new Account("owner", 0);
        state.update(account);
        account.balance++;
        followed.add(state.value().balance == 1 ? Peer.HASHMAP : Peer.ROCKSDB);
      }
      assertThat(followed).containsOnly(expected);
    }
  }

  private static List<KeyedStateHandle> savepointOf(Peer peer, int keys) throws Exception {
    try (Operator operator = new Operator(peer.config(), SHAPE)) {
      write(operator, keys);
      return operator.savepoint(CANONICAL).write();
    }
  }

  /** Of two subtasks, one has many keys and the other a single one. */
  private static List<KeyedStateHandle> skewedSavepointOfRocksDb(int busySubtask) throws Exception {
    try (Operator rocksdb = new Operator(Backends.rocksdb(), SHAPE, 2, List.of())) {
      int elsewhere = 0;
      for (int key = 0; key < 2 * KEYS; key++) {
        int subtask =
            KeyGroupRangeAssignment.assignKeyToParallelOperator(
                SHAPE.keyType.key(key), SHAPE.maxParallelism, 2);
        if (subtask == busySubtask || elsewhere++ == 0) {
          accounts(rocksdb, key).update(new Account("owner", key));
        }
      }
      return rocksdb.savepoint(CANONICAL).write();
    }
  }

  private static void write(Operator operator, int keys) throws Exception {
    for (int key = 0; key < keys; key++) {
      accounts(operator, key).update(new Account("owner", key));
    }
  }

  /** With a step of one, the timers are added in the order of their bytes. */
  private static void writeTimers(Operator operator, int step) {
    for (int number = 0; number < KEYS; number++) {
      Object key = SHAPE.keyType.key(number);
      operator
          .select(key)
          .timers("timers", Namespaces.TEXT)
          .add(new TimerHeapInternalTimer<>(number * step % KEYS, key, ""));
    }
  }

  private static ValueState<Account> accounts(Operator operator, int key) throws Exception {
    return operator.state(
        SHAPE.keyType.key(key), new ValueStateDescriptor<>("accounts", Account.SERIALIZER));
  }

  private List<KeyedStateHandle> take(Snapshot kind, Operator operator) throws Exception {
    switch (kind) {
      case FULL_CHECKPOINT:
        return operator.checkpoint().write();
      case INCREMENTAL_CHECKPOINT:
        coordinator.take(operator);
        return coordinator.take(operator).handles;
      default:
        return operator.savepoint(kind == Snapshot.NATIVE_SAVEPOINT ? NATIVE : CANONICAL).write();
    }
  }

  /** Spillway's kinds of snapshot. */
  enum Snapshot {
    FULL_CHECKPOINT,
    INCREMENTAL_CHECKPOINT,
    NATIVE_SAVEPOINT,
    CANONICAL_SAVEPOINT;

    Configuration config() {
      return this == INCREMENTAL_CHECKPOINT ? Backends.incremental(defaults()) : defaults();
    }
  }
}
