package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.tier.StateTable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.jspecify.annotations.Nullable;

/**
 * {@code ListState} over a {@link StateTable}. A list is one entry, always an {@code ArrayList}.
 */
final class SpillableListState<K, N, T> extends MergingState<K, N, T, List<T>, Iterable<T>>
    implements InternalListState<K, N, T> {
  private final Copier<T> copier;
  private final boolean copiesValues;

  SpillableListState(StateTable<K, N, List<T>> table, KeyScope<K> scope, boolean copiesValues) {
    super(StateDescriptor.Type.LIST, table, scope);
    this.copier =
        new Copier<>(
            ((ListSerializer<T>) table.values.serializer).getElementSerializer(), copiesValues);
    this.copiesValues = copiesValues;
  }

  @Override
  public @Nullable Iterable<T> get() {
    return getInternal();
  }

  @Override
  public @Nullable List<T> getInternal() {
    List<T> list = read(!copiesValues);
    if (list == null || list.isEmpty()) {
      return null;
    }
    return copiesValues ? passAll(list) : list;
  }

  @Override
  public void add(T element) {
    T accepted = pass(element);
    List<T> list = read(true);
    if (list != null) {
      list.add(accepted);
    } else {
      list = new ArrayList<>();
      list.add(accepted);
      write(list);
    }
  }

  @Override
  public void addAll(List<T> elements) {
    List<T> accepted = passAll(elements);
    if (!accepted.isEmpty()) {
      List<T> list = read(true);
      write(list == null ? accepted : merge(list, accepted));
    }
  }

  @Override
  public void update(List<T> elements) {
    List<T> accepted = passAll(elements);
    write(accepted.isEmpty() ? null : accepted);
  }

  @Override
  public void updateInternal(List<T> elements) {
    update(elements);
  }

  @Override
  List<T> merge(List<T> first, List<T> second) {
    first.addAll(second);
    return first;
  }

  private List<T> passAll(List<T> elements) {
    List<T> passed =
        new ArrayList<>(checkNotNull(elements, "ListState takes no null list.").size());
    for (T element : elements) {
      passed.add(pass(element));
    }
    return passed;
  }

  private T pass(T element) {
    return copier.pass(checkNotNull(element, "ListState takes no null elements."));
  }
}
