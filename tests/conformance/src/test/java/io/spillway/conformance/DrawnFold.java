package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;

/**
 * What a drawn job does with a reducing or aggregating state. Both add into their first element.
 */
final class DrawnFold<S extends AppendingState<Account, Account>> extends DrawnState<S> {
  private DrawnFold(Draw draw, StateDescriptor<S, ?> descriptor) {
    super(draw, descriptor);
    reads("get", 4, () -> objects.readOne(state().get()));
    reads("get of every window", 1, this::readAll);
    writes("add", 5, () -> fill(anyWindow()));
    writes("clear", 2, () -> state().clear());
    slides(AppendingState::add);
    merges();
  }

  static DrawnState<?> reducing(Draw draw) {
    return new DrawnFold<>(
        draw,
        new ReducingStateDescriptor<>("drawn", Account::absorb, Account.SERIALIZER.duplicate()));
  }

  static DrawnState<?> aggregating(Draw draw) {
    return new DrawnFold<>(
        draw, new AggregatingStateDescriptor<>("drawn", new Sum(), Account.SERIALIZER.duplicate()));
  }

  @Override
  void fill(int window) throws Exception {
    window(window).add(objects.next());
  }

  @Override
  Object describe(S state) throws Exception {
    return DrawnObjects.describe(state.get());
  }

  private List<String> readAll() throws Exception {
    List<String> seen = new ArrayList<>();
    for (int window = 0; window < draw.windows(); window++) {
      seen.add(objects.read(window(window).get()));
    }
    return seen;
  }

  private static final class Sum implements AggregateFunction<Account, Account, Account> {
    private static final long serialVersionUID = 1L;
    private static final long EMPTY = -1;

    @Override
    public Account createAccumulator() {
      return new Account(null, EMPTY);
    }

    @Override
    public Account add(Account element, Account sum) {
      return sum.balance == EMPTY ? element : sum.absorb(element);
    }

    @Override
    public Account getResult(Account sum) {
      return sum;
    }

    @Override
    public Account merge(Account first, Account second) {
      return first.absorb(second);
    }
  }
}
