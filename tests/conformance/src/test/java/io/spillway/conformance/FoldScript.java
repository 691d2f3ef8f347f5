package io.spillway.conformance;

import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;

/** Operations on reducing and aggregating state. */
final class FoldScript<T, S extends AppendingState<T, ?>> extends StateScript<S> {
  private final ValueType<T> inputType;

  private FoldScript(
      StateDescriptor<S, ?> descriptor, Namespaces namespaces, ValueType<T> inputType) {
    super(descriptor, namespaces);
    this.inputType = inputType;
  }

  /** The function must not depend on the order of its inputs, which merging leaves open. */
  static <T> Script reducing(
      String name, Namespaces namespaces, ValueType<T> type, ReduceFunction<T> function) {
    return new FoldScript<>(
        new ReducingStateDescriptor<>(name, function, type.serializer), namespaces, type);
  }

  static Script aggregating(String name, Namespaces namespaces) {
    return new FoldScript<>(
        new AggregatingStateDescriptor<>(name, new Deposits(), Account.SERIALIZER),
        namespaces,
        ValueType.INTEGER);
  }

  @Override
  Object operate(S state, SplittableRandom random) throws Exception {
    state.add(inputType.make(random));
    return null;
  }

  @Override
  String read(S state) throws Exception {
    return String.valueOf(state.get());
  }

  /** Changes its accumulator in place, as most aggregate functions do. */
  private static final class Deposits implements AggregateFunction<Integer, Account, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public Account createAccumulator() {
      return new Account();
    }

    @Override
    public Account add(Integer amount, Account account) {
      return account.deposit(amount);
    }

    @Override
    public String getResult(Account account) {
      return account.toString();
    }

    @Override
    public Account merge(Account first, Account second) {
      return first.absorb(second);
    }
  }
}
