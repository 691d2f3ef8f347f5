package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * With {@code values: copied}, only writes count, so one object may serve all keys. Hashmap does
 * not allow that; the expected state comes from a model that keeps copies.
 */
class CopiedValuesTest {
  private static final int KEYS = 2_000;

  private final ValueStateDescriptor<Account> values =
      new ValueStateDescriptor<>("values", Account.SERIALIZER);
  private final ListStateDescriptor<Account> lists =
      new ListStateDescriptor<>("lists", Account.SERIALIZER);
  private final MapStateDescriptor<Account, Account> maps =
      new MapStateDescriptor<>("maps", Account.SERIALIZER, Account.SERIALIZER);
  private final ReducingStateDescriptor<Account> reduced =
      new ReducingStateDescriptor<>("reduced", (earlier, later) -> later, Account.SERIALIZER);
  private final AggregatingStateDescriptor<Account, Account, Account> aggregated =
      new AggregatingStateDescriptor<>("aggregated", new Latest(), Account.SERIALIZER);

  /** For each key, copies of what was written to it, in order. */
  private final Map<String, List<Account>> model = new HashMap<>();

  @ParameterizedTest(name = "{0}")
  @MethodSource("io.spillway.conformance.Setup#copied")
  void oneObjectServesAllKeys(Setup setup) throws Exception {
    SplittableRandom random = setup.newRandom();
    Account reused = new Account("owner", 0);
    try (Operator operator = new Operator(setup.config(), Shape.USUAL)) {
      for (int record = 0; record < 3 * KEYS; record++) {
        String key = "key " + random.nextInt(KEYS);
        reused.deposit(1 + random.nextInt(100));
        write(operator, key, reused, random.nextBoolean());
        if (random.nextBoolean()) {
          spoilReturnedObjects(operator, key);
        }
      }
      PendingSnapshot checkpoint = operator.checkpoint();
      reused.deposit(1);

      assertMatchesModel(operator);
      try (Operator restored = new Operator(setup.config(), Shape.USUAL, 1, checkpoint.write())) {
        assertMatchesModel(restored);
      }
    }
  }

  private void write(Operator operator, String key, Account account, boolean inBulk)
      throws Exception {
    operator.state(key, values).update(account);
    if (inBulk) {
      operator.state(key, lists).addAll(List.of(account));
      operator.state(key, maps).putAll(Map.of(account, account));
    } else {
      operator.state(key, lists).add(account);
      operator.state(key, maps).put(account, account);
    }
    operator.state(key, reduced).add(account);
    operator.state(key, aggregated).add(account);
    model.computeIfAbsent(key, unused -> new ArrayList<>()).add(Account.SERIALIZER.copy(account));
  }

  private void spoilReturnedObjects(Operator operator, String key) throws Exception {
    Consumer<Account> spoil = account -> account.deposit(-1);
    spoil.accept(operator.state(key, values).value());
    operator.state(key, lists).get().forEach(spoil);
    MapState<Account, Account> map = operator.state(key, maps);
    spoil.accept(map.get(model.get(key).get(0)));
    map.keys().forEach(spoil);
    map.values().forEach(spoil);
    map.entries().forEach(entry -> spoil.accept(entry.getValue()));
    spoil.accept(operator.state(key, reduced).get());
    spoil.accept(operator.state(key, aggregated).get());
  }

  private void assertMatchesModel(Operator operator) throws Exception {
    for (String key : model.keySet()) {
      List<Account> written = model.get(key);
      Account last = written.get(written.size() - 1);
      assertThat(operator.state(key, values).value()).as("value of %s", key).isEqualTo(last);
      assertThat(operator.state(key, lists).get())
          .as("list of %s", key)
          .containsExactlyElementsOf(written);
      MapState<Account, Account> map = operator.state(key, maps);
      assertThat(map.keys()).as("map of %s", key).containsExactlyInAnyOrderElementsOf(written);
      for (Account account : written) {
        assertThat(map.get(account)).as("map of %s", key).isEqualTo(account);
      }
      assertThat(operator.state(key, reduced).get()).as("reduced %s", key).isEqualTo(last);
      assertThat(operator.state(key, aggregated).get()).as("aggregated %s", key).isEqualTo(last);
    }
  }

  /** Makes no copy: the input becomes the accumulator, and the accumulator is the result. */
  private static final class Latest implements AggregateFunction<Account, Account, Account> {
    private static final long serialVersionUID = 1L;

    @Override
    public Account createAccumulator() {
      return new Account();
    }

    @Override
    public Account add(Account input, Account accumulator) {
      return input;
    }

    @Override
    public Account getResult(Account accumulator) {
      return accumulator;
    }

    @Override
    public Account merge(Account first, Account second) {
      return second;
    }
  }
}
