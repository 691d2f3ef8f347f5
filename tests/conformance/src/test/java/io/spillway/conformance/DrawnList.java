package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;

/** What a drawn job does with a ListState. */
final class DrawnList extends DrawnState<ListState<Account>> {
  DrawnList(Draw draw) {
    super(draw, new ListStateDescriptor<>("drawn", Account.SERIALIZER.duplicate()));
    reads("get", 6, () -> map(state().get(), objects::read));
    writes("add", 5, () -> state().add(objects.next()));
    writes("addAll", 1, () -> state().addAll(List.of(objects.create(), objects.create())));
    writes("change, filter and update", 1, this::changeAndUpdate);
    writes("clear and fill", 1, () -> fill(anyWindow()));
    writes("clear", 1, () -> state().clear());
    slides(ListState::add);
    merges();
    if (draw.habit == Habit.ADDS_AFTER_GET) {
      reads("get, add and iterate", 10, this::addAfterGet);
    }
  }

  @Override
  void fill(int window) throws Exception {
    ListState<Account> state = window(window);
    state.clear();
    for (int i = 0; i < draw.size.elements; i++) {
      state.add(objects.next());
    }
  }

  @Override
  Object describe(ListState<Account> state) throws Exception {
    return map(state.get(), DrawnObjects::describe);
  }

  private void changeAndUpdate() throws Exception {
    ListState<Account> state = state();
    List<Account> elements = map(state.get(), account -> account);
    elements.removeIf(account -> account.balance % 16 == 0);
    elements.forEach(account -> account.deposit(1));
    state.update(elements);
  }

  private List<String> addAfterGet() throws Exception {
    ListState<Account> state = state();
    Iterable<Account> before = state.get();
    if (random.nextBoolean()) {
      state.add(objects.next());
    } else {
      state.addAll(List.of(objects.create(), objects.create()));
    }
    return map(before, DrawnObjects::describe);
  }

  private static <T> List<T> map(Iterable<Account> elements, Function<Account, T> function) {
    List<T> results = new ArrayList<>();
    if (elements != null) {
      for (Account element : elements) {
        results.add(function.apply(element));
      }
    }
    return results;
  }
}
