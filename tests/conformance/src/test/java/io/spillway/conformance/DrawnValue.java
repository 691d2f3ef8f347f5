package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;

/** What a drawn job does with a ValueState. */
final class DrawnValue extends DrawnState<ValueState<Account>> {
  DrawnValue(Draw draw) {
    super(draw, new ValueStateDescriptor<>("drawn", Account.SERIALIZER.duplicate()));
    reads("value", 4, () -> objects.readOne(state().value()));
    reads("value of every window", 1, this::readAll);
    writes("update", 3, () -> fill(anyWindow()));
    writes("change and update", 2, this::changeAndUpdate);
    writes("clear", 1, () -> state().clear());
    slides(ValueState::update);
  }

  @Override
  void fill(int window) throws Exception {
    window(window).update(objects.next());
  }

  @Override
  Object describe(ValueState<Account> state) throws Exception {
    return DrawnObjects.describe(state.value());
  }

  private List<String> readAll() throws Exception {
    List<String> seen = new ArrayList<>();
    for (int window = 0; window < draw.windows(); window++) {
      seen.add(objects.read(window(window).value()));
    }
    return seen;
  }

  private void changeAndUpdate() throws Exception {
    ValueState<Account> state = state();
    Account account = state.value();
    if (account != null) {
      state.update(account.deposit(random.nextInt(100)));
    }
  }
}
