package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;

/** Operations on list state. */
final class ListScript<T> extends StateScript<ListState<T>> {
  private final ValueType<T> type;
  private final boolean mutateInPlace;

  ListScript(String name, Namespaces namespaces, ValueType<T> type, boolean mutateInPlace) {
    super(new ListStateDescriptor<>(name, type.serializer), namespaces);
    this.type = type;
    this.mutateInPlace = mutateInPlace;
  }

  @Override
  Object operate(ListState<T> state, SplittableRandom random) throws Exception {
    switch (random.nextInt(8)) {
      case 0:
        List<T> replacement = makeList(random);
        state.update(replacement);
        // The list stays the caller's.
        replacement.clear();
        return null;
      case 1:
        List<T> addition = makeList(random);
        state.addAll(addition);
        addition.clear();
        return null;
      case 2:
        return changeElements(state, random);
      case 3:
        return moveThroughClear(state, random);
      default:
        state.add(type.make(random));
        return null;
    }
  }

  private List<T> changeElements(ListState<T> state, SplittableRandom random) throws Exception {
    Iterable<T> elements = state.get();
    if (elements == null) {
      return null;
    }
    List<T> changed = new ArrayList<>();
    elements.forEach(element -> changed.add(type.change(element, random.nextInt(100))));
    if (!mutateInPlace || random.nextBoolean()) {
      state.update(changed);
    }
    return changed;
  }

  /** What a job has got from a list can be read after a clear. */
  private List<T> moveThroughClear(ListState<T> state, SplittableRandom random) throws Exception {
    Iterable<T> elements = state.get();
    if (elements == null) {
      return null;
    }
    state.clear();
    List<T> kept = new ArrayList<>();
    for (T element : elements) {
      if (random.nextInt(8) != 0) {
        kept.add(element);
        state.add(element);
      }
    }
    return kept;
  }

  private List<T> makeList(SplittableRandom random) {
    return Stream.generate(() -> type.make(random))
        .limit(random.nextInt(5))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  @Override
  String read(ListState<T> state) throws Exception {
    Iterable<T> elements = state.get();
    if (elements == null) {
      return "null";
    }
    List<T> list = new ArrayList<>();
    elements.forEach(list::add);
    return list.toString();
  }
}
