package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** With {@code values: shared}, a change to a returned object is kept without an update. */
class SharedValuesTest {
  private static final int KEYS = 3_000;

  private final ValueStateDescriptor<Account> accounts =
      new ValueStateDescriptor<>("accounts", Account.SERIALIZER);

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void changesAreKeptAndDoNotReachAnEarlierSnapshot(Setup setup) throws Exception {
    try (Operator operator = filled(setup)) {
      PendingSnapshot before = operator.checkpoint();
      for (int key = 0; key < KEYS; key++) {
        operator.state("key " + key, accounts).value().balance += 7;
      }
      PendingSnapshot after = operator.checkpoint();

      assertBalances(operator, 7);
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, before.write())) {
        assertBalances(restored, 0);
      }
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, after.write())) {
        assertBalances(restored, 7);
      }
    }
  }

  /** Some of Flink's SQL operators switch to another key and back within one record. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#shared")
  void changesAreKeptAfterVisitingAnotherKey(Setup setup) throws Exception {
    SplittableRandom random = setup.newRandom();
    try (Operator operator = filled(setup)) {
      KeyedStateBackend<Object> backend = operator.subtasks.get(0).backend;
      for (int key = 0; key < KEYS; key++) {
        ValueState<Account> state = operator.state("key " + key, accounts);
        Account account = state.value();
        backend.setCurrentKey("other " + random.nextInt(KEYS));
        state.update(new Account());
        backend.setCurrentKey("key " + key);
        account.balance += 7;
      }
      assertBalances(operator, 7);
    }
  }

  private Operator filled(Setup setup) throws Exception {
    Operator operator = new Operator(setup.config(), Shape.USUAL);
    for (int key = 0; key < KEYS; key++) {
      operator.state("key " + key, accounts).update(new Account("owner", key));
    }
    return operator;
  }

  private void assertBalances(Operator operator, int added) throws Exception {
    for (int key = 0; key < KEYS; key++) {
      assertThat(operator.state("key " + key, accounts).value())
          .isEqualTo(new Account("owner", key + added));
    }
  }
}
