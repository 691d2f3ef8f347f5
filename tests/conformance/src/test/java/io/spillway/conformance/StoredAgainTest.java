package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One object reaches several places of a fresh job's state, and each has its own value. */
class StoredAgainTest {
  private static final String SETUPS = "io.spillway.conformance.Setup#shared";
  private static final int KEYS = 1_000;
  private static final TypeInformation<Tuple2<Account, Integer>> WRAPPED =
      Types.TUPLE(Types.POJO(Account.class), Types.INT);

  private final ValueStateDescriptor<Account> current =
      new ValueStateDescriptor<>("current", Account.SERIALIZER);
  private final ValueStateDescriptor<Account> previous =
      new ValueStateDescriptor<>("previous", Account.SERIALIZER);
  private final Account refilled = new Account("owner", 0);

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void refillingMayBeginLateAndBeRare(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < 10 * KEYS; key++) {
        boolean refills = key > 5 * KEYS && key % 20 == 0;
        operator
            .state("key " + key, current)
            .update(refills ? refill(key) : new Account("owner", key));
      }
      for (int key = 0; key < 10 * KEYS; key++) {
        assertThat(operator.state("key " + key, current).value().balance).isEqualTo(key);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void oneKeyMayHaveTheRefilledObjectToItselfForLong(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < 3; key++) {
        for (int record = 0; record < KEYS; record++) {
          Account old = operator.state("key " + key, current).value();
          operator.state("key " + key, current).update(refill(old == null ? key : old.balance + 1));
        }
      }
      for (int key = 0; key < 3; key++) {
        assertThat(operator.state("key " + key, current).value().balance).isEqualTo(key + KEYS - 1);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aRefillDoesNotReachTheCheckpointThatIsBeingWritten(Setup setup) throws Exception {
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      operator.state("first", current).update(refill(1));
      PendingSnapshot checkpoint = operator.checkpoint();
      operator.state("second", current).update(refill(2));
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, checkpoint.write())) {
        assertThat(restored.state("first", current).value().balance).isEqualTo(1);
      }
      assertThat(operator.state("first", current).value().balance).isEqualTo(1);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aRefilledObjectMayBeInsideANewOne(Setup setup) throws Exception {
    var wrapped = new ValueStateDescriptor<>("wrapped", WRAPPED);
    var lists = new ListStateDescriptor<>("lists", WRAPPED);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        operator
            .state("key " + key, wrapped)
            .update(Tuple2.of(key < KEYS / 2 ? new Account("owner", key) : refill(key), key));
      }
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key / 2, lists).add(Tuple2.of(refill(key), key));
      }
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, wrapped).value().f0.balance).isEqualTo(key);
        assertThat(operator.state("key " + key / 2, lists).get())
            .hasSize(2)
            .allMatch(element -> element.f0.balance == element.f1);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aJobMayRefillAllElementsOfAList(Setup setup) throws Exception {
    var lists = new ListStateDescriptor<>("lists", Account.SERIALIZER);
    List<Account> pool = Stream.generate(Account::new).limit(20).collect(Collectors.toList());
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < 100; key++) {
        for (Account account : pool) {
          account.balance = key;
        }
        operator.state("key " + key, lists).update(pool);
      }
      for (int key = 0; key < 100; key++) {
        assertThat(operator.state("key " + key, lists).get())
            .extracting(account -> account.balance)
            .hasSize(20)
            .containsOnly((long) key);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aRefilledPartIsFoundWhenKeysComeInRuns(Setup setup) throws Exception {
    var wrapped = new ValueStateDescriptor<>("wrapped", WRAPPED);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < 200; key++) {
        for (int record = 0; record < 100; record++) {
          operator
              .state("key " + key, wrapped)
              .update(Tuple2.of(key < 100 ? new Account("owner", key) : refill(key), record));
        }
      }
      for (int key = 0; key < 200; key++) {
        assertThat(operator.state("key " + key, wrapped).value().f0.balance).isEqualTo(key);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aChangeInPlaceStaysWhenTheObjectIsThenFolded(Setup setup) throws Exception {
    var richest = new AggregatingStateDescriptor<>("richest", new Richest(), WRAPPED);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      operator.state("key", current).update(new Account("owner", 0));
      var fold = operator.state("key", richest);
      Account account = operator.state("key", current).value();
      account.balance++;
      fold.add(account);
      assertThat(operator.state("key", current).value().balance).isEqualTo(1);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void anAccumulatorMayKeepARefilledInput(Setup setup) throws Exception {
    var richest = new AggregatingStateDescriptor<>("richest", new Richest(), WRAPPED);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        for (int balance : new int[] {2, 1, 3, 0}) {
          operator.state("key " + key, richest).add(refill(key + balance));
        }
      }
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, richest).get()).isEqualTo(key + 3);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void whatWasReadMayBeStoredElsewhereAndThenChanged(Setup setup) throws Exception {
    var history = new ListStateDescriptor<>("history", Account.SERIALIZER);
    var archive = new MapStateDescriptor<>("archive", IntSerializer.INSTANCE, Account.SERIALIZER);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, current).update(new Account("owner", 0));
        operator.state("key " + key, history).add(new Account("owner", 0));
      }
      for (int record = 0; record < 3 * KEYS; record++) {
        String key = "key " + record % KEYS;
        var before = operator.state(key, previous);
        var now = operator.state(key, current);
        ListState<Account> list = operator.state(key, history);
        MapState<Integer, Account> map = operator.state(key, archive);
        Account account = now.value();
        before.update(account);
        account.balance++;
        now.update(account);

        Account element = list.get().iterator().next();
        map.put(record / KEYS, element);
        element.balance++;
        list.update(List.of(element));
      }
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, previous).value().balance).isEqualTo(2);
        assertThat(operator.state("key " + key, current).value().balance).isEqualTo(3);
        assertThat(operator.state("key " + key, archive).values())
            .extracting(account -> account.balance)
            .containsExactly(0L, 1L, 2L);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void anObjectThatMovesIsStillTheJobsOwn(Setup setup) throws Exception {
    var maps = new MapStateDescriptor<>("maps", IntSerializer.INSTANCE, Account.SERIALIZER);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        var state = operator.state("key " + key, current);
        MapState<Integer, Account> map = operator.state("key " + key, maps);
        Account account = new Account("owner", key);
        map.put(1, account);
        map.remove(1);
        map.put(2, account);
        state.update(map.get(2));
        map.clear();
        account.balance++;
      }
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, current).value().balance).isEqualTo(key + 1);
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource(SETUPS)
  void aConstantThatValuesShareIsNoRefill(Setup setup) throws Exception {
    var wrapped = new ValueStateDescriptor<>("wrapped", WRAPPED);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int key = 0; key < KEYS; key++) {
        Tuple2<Account, Integer> value = Tuple2.of(refilled, 0);
        operator.state("key " + key, wrapped).update(value);
        value.f1 = key;
      }
      for (int key = 0; key < KEYS; key++) {
        assertThat(operator.state("key " + key, wrapped).value().f1).isEqualTo(key);
      }
    }
  }

  @Test
  void aProvenLossFailsTheTaskAndTheNamedSettingCuresIt() throws Exception {
    List<KeyedStateHandle> lastCheckpoint;
    try (Operator operator = new Operator(Backends.spillway(Map.of()), Shape.USUAL)) {
      storeLargeValues(operator, false);
      lastCheckpoint = operator.checkpoint().write();
      assertThatThrownBy(() -> storeLargeValues(operator, true))
          .hasMessageContainingAll(
              "state 'large'", "refill one", "state.backend.spillable.values: copied");
      assertThatThrownBy(operator::checkpoint).hasMessageContaining("refuses work");
    }
    try (Operator cured =
        new Operator(
            Backends.spillway(Map.of("values", "copied")), Shape.USUAL, 1, lastCheckpoint)) {
      assertThat(storeLargeValues(cured, true)).hasSize(200).isSorted().doesNotHaveDuplicates();
    }
  }

  /** Returns the balances that state then has. */
  private List<Long> storeLargeValues(Operator operator, boolean refills) throws Exception {
    var large = new ValueStateDescriptor<>("large", WRAPPED);
    refilled.deposits = new int[5_000];
    for (int key = 0; key < 200; key++) {
      operator
          .state("key " + key, large)
          .update(Tuple2.of(refills ? refill(key) : Account.SERIALIZER.copy(refill(key)), key));
    }
    List<Long> balances = new ArrayList<>();
    for (int key = 0; key < 200; key++) {
      balances.add(operator.state("key " + key, large).value().f0.balance);
    }
    return balances;
  }

  private Account refill(long balance) {
    refilled.balance = balance;
    return refilled;
  }

  private static final class Richest
      implements AggregateFunction<Account, Tuple2<Account, Integer>, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public Tuple2<Account, Integer> createAccumulator() {
      return Tuple2.of(null, 0);
    }

    @Override
    public Tuple2<Account, Integer> add(Account input, Tuple2<Account, Integer> best) {
      if (best.f0 == null || input.balance > best.f0.balance) {
        best.f0 = input;
      }
      return best;
    }

    @Override
    public Long getResult(Tuple2<Account, Integer> best) {
      return best.f0.balance;
    }

    @Override
    public Tuple2<Account, Integer> merge(
        Tuple2<Account, Integer> first, Tuple2<Account, Integer> second) {
      return add(second.f0, first);
    }
  }
}
