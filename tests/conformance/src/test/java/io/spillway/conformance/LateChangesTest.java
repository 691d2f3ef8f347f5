package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job changes objects in later records without writing them back, as hashmap lets it. */
public class LateChangesTest {
  private static final int KEYS = 3_000;

  private final ValueStateDescriptor<Account> accounts =
      new ValueStateDescriptor<>("accounts", Account.SERIALIZER);
  private Coordinator coordinator;

  @BeforeEach
  void startCoordinator(@TempDir Path directory) throws IOException {
    coordinator = new Coordinator(directory, 1);
  }

  @Test
  void aChangeOutlastsTheJobsHoldOnTheObject() throws Exception {
    try (Operator operator = start("always", List.of())) {
      ArrayDeque<Account> cache = new ArrayDeque<>();
      for (int key = 0; key < KEYS; key++) {
        cache.add(store(operator, key));
        if (cache.size() > 500) {
          cache.remove().balance++;
        }
        if (key % 1000 == 0) {
          System.gc();
        }
      }
      cache.forEach(account -> account.balance++);
      assertBalances(operator, 1);
    }
  }

  @Test
  void aListThatTheJobHoldsStaysTheStatesList() throws Exception {
    var lists = new ListStateDescriptor<>("lists", Types.INT);
    try (Operator operator = start("always", List.of())) {
      List<List<Integer>> held = new ArrayList<>();
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, lists).add(1);
        held.add((List<Integer>) operator.state("key " + key, lists).get());
      }
      held.forEach(list -> list.add(2));
      try (Operator restored = start("auto", coordinator.take(operator).handles)) {
        for (int key = 0; key < KEYS; key++) {
          assertThat(restored.state("key " + key, lists).get()).containsExactly(1, 2);
          operator.state("key " + key, lists).add(3);
          assertThat(held.get(key)).containsExactly(1, 2, 3);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void theLastObjectInAFieldReachesIncrementalCheckpoints(String mode) throws Exception {
    try (Operator operator = start(mode, List.of())) {
      operator.letGoOfObjects(key -> operator.state(key, accounts).update(new Account()));
      long fullBytes = coordinator.take(operator).uploadedBytes();
      for (int key = 0; key < 5; key++) {
        Account last = store(operator, key);
        coordinator.take(operator);
        last.balance++;
        Coordinator.Checkpoint checkpoint = coordinator.take(operator);
        assertThat(checkpoint.uploadedBytes()).isLessThan(fullBytes / 10);
        try (Operator restored = start(mode, checkpoint.handles)) {
          assertThat(restored.state("key " + key, accounts).value().balance).isEqualTo(key + 1);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "random"})
  void aFewHeldObjectsAmongManyReachIncrementalCheckpoints(String mode) throws Exception {
    try (Operator operator = start(mode, List.of())) {
      List<Account> held = new ArrayList<>();
      for (int key = 0; key < 10 * KEYS; key++) {
        Account account = store(operator, key);
        if (key % 50 == 0) {
          held.add(account);
        }
      }
      for (int round = 1; round <= 3; round++) {
        coordinator.take(operator);
        held.forEach(account -> account.balance++);
        try (Operator restored = start(mode, coordinator.take(operator).handles)) {
          for (int key = 0; key < 10 * KEYS; key += 50) {
            assertThat(restored.state("key " + key, accounts).value().balance)
                .isEqualTo(key + round);
          }
        }
      }
    }
  }

  @Test
  void objectsThatAreHeldFromTheStartReachIncrementalCheckpoints() throws Exception {
    try (Operator operator = start("never", List.of())) {
      List<Account> held = List.of(store(operator, 0), store(operator, 1));
      for (int key = 2; key < 30 * KEYS; key++) {
        store(operator, key);
      }
      coordinator.take(operator);
      held.forEach(account -> account.balance += 10);
      try (Operator restored = start("never", coordinator.take(operator).handles)) {
        assertThat(restored.state("key 0", accounts).value().balance).isEqualTo(10);
        assertThat(restored.state("key 1", accounts).value().balance).isEqualTo(11);
      }
    }
  }

  @Test
  void aChangeIsKeptAfterItsMapWasOnlyAskedForAKey() throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, Account.SERIALIZER);
    try (Operator operator = start("always", List.of())) {
      Account held = new Account();
      operator.state("key", maps).put(1, held);
      coordinator.take(operator);
      assertThat(operator.state("key", maps).contains(1)).isTrue();
      held.balance++;
      try (Operator restored = start("always", coordinator.take(operator).handles)) {
        assertThat(restored.state("key", maps).get(1).balance).isEqualTo(1);
      }
    }
  }

  @Test
  void valuesThatAVisitOfAllKeysCollectsCanBeChangedAfterIt() throws Exception {
    try (Operator operator = start("always", List.of())) {
      operator.letGoOfObjects(key -> operator.state(key, accounts).update(new Account()));
      for (int key = 0; key < KEYS; key++) {
        store(operator, key);
      }
      List<Account> all = new ArrayList<>();
      operator
          .subtasks
          .get(0)
          .backend
          .applyToAllKeys(
              VoidNamespace.INSTANCE,
              VoidNamespaceSerializer.INSTANCE,
              accounts,
              (key, state) -> all.add(state.value()));
      all.forEach(account -> account.balance++);
      assertBalances(operator, 1);
    }
  }

  @Test
  void aProvenLossFailsTheNextCheckpointAndTheNamedSettingCuresIt() throws Exception {
    List<KeyedStateHandle> lastCheckpoint;
    try (Operator operator = start("always", List.of())) {
      operator.letGoOfObjects(key -> operator.state(key, accounts).update(new Account()));
      lastCheckpoint = coordinator.take(operator).handles;
      beginToHoldAndChange(operator);

      assertThatThrownBy(() -> coordinator.take(operator))
          .hasMessageContainingAll(
              "state 'accounts'", Account.class.getName(), "state.backend.spillable.mode: never");
      assertThatThrownBy(() -> store(operator, 0)).hasMessageContaining("refuses work");
    }
    try (Operator cured = start("never", lastCheckpoint)) {
      cured.letGoOfObjects(key -> cured.state(key, accounts).update(new Account()));
      beginToHoldAndChange(cured);
      try (Operator restored = start("never", coordinator.take(cured).handles)) {
        assertBalances(restored, 1);
      }
    }
  }

  @Test
  void aSerializerWhoseBytesVaryRaisesNoAlarm() throws Exception {
    var numbers = new ValueStateDescriptor<>("numbers", new SaltingSerializer());
    try (Operator operator = start("always", List.of())) {
      operator.letGoOfObjects(key -> operator.state(key, numbers).update(new long[1]));
      List<long[]> held = new ArrayList<>();
      for (int key = 0; key < KEYS; key++) {
        held.add(new long[] {key});
        operator.state("key " + key, numbers).update(held.get(key));
      }
      coordinator.take(operator);
      try (Operator restored = start("always", coordinator.take(operator).handles)) {
        for (int key = 0; key < KEYS; key++) {
          assertThat(operator.state("key " + key, numbers).value()).isEqualTo(held.get(key));
          assertThat(restored.state("key " + key, numbers).value()).isEqualTo(held.get(key));
        }
      }
    }
  }

  private void beginToHoldAndChange(Operator operator) throws Exception {
    List<Account> held = new ArrayList<>();
    for (int key = 0; key < KEYS; key++) {
      held.add(store(operator, key));
    }
    held.forEach(account -> account.balance++);
  }

  private Account store(Operator operator, int key) throws Exception {
    Account account = new Account("owner", key);
    operator.state("key " + key, accounts).update(account);
    return account;
  }

  private void assertBalances(Operator operator, int added) throws Exception {
    for (int key = 0; key < KEYS; key++) {
      assertThat(operator.state("key " + key, accounts).value().balance).isEqualTo(key + added);
    }
  }

  private static Operator start(String mode, List<KeyedStateHandle> handles) throws Exception {
    Configuration config = Backends.incremental(Backends.spillway(Map.of("mode", mode)));
    return new Operator(config, Shape.USUAL, 1, handles);
  }

  /** Gives other bytes each time, as one that encrypts would. */
  public static final class SaltingSerializer extends MutableSerializer<long[]> {
    private static final long serialVersionUID = 1L;
    private static final AtomicLong SALT = new AtomicLong();

    @Override
    public long[] copy(long[] from) {
      return from.clone();
    }

    @Override
    public void serialize(long[] number, DataOutputView out) throws IOException {
      long salt = SALT.incrementAndGet();
      out.writeLong(salt);
      out.writeLong(number[0] ^ salt);
    }

    @Override
    public long[] deserialize(DataInputView in) throws IOException {
      return new long[] {in.readLong() ^ in.readLong()};
    }
  }
}
