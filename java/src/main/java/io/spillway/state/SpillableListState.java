package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.Limit;
import io.spillway.large.Lists;
import io.spillway.tier.LimitCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.runtime.state.ListDelimitedSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.jspecify.annotations.Nullable;

/** {@code ListState} over {@link Lists}. */
final class SpillableListState<K, N, T> extends TableState<K, N, List<T>>
    implements InternalListState<K, N, T> {
  private final Lists<K, N, T> lists;
  private final Copier<T> copier;
  private final LimitCheck<T> limit;
  private final @Nullable UnaryOperator<T> copyElement;

  SpillableListState(Lists<K, N, T> lists, KeyScope<K> scope, boolean copiesValues) {
    super(lists.table, scope);
    this.lists = lists;
    this.copier = new Copier<>(elementsOf(getValueSerializer()), copiesValues, guard);
    this.limit = guard.limit(Limit.VALUE, elementsOf(getValueSerializer()));
    this.copyElement = copiesValues ? copier::pass : null;
  }

  @Override
  public @Nullable Iterable<T> get() {
    return getInternal();
  }

  @Override
  public @Nullable List<T> getInternal() {
    return lists.get(scope.group(), key(), namespace(), copyElement);
  }

  @Override
  public void add(T element) {
    lists.add(scope.group(), key(), namespace(), pass(element));
  }

  @Override
  public void addAll(List<T> elements) {
    if (Lists.isLarge(elements)) {
      elements.forEach(this::add);
      return;
    }
    List<T> accepted = passAll(elements);
    if (!accepted.isEmpty()) {
      lists.addAll(scope.group(), key(), namespace(), accepted);
    }
  }

  @Override
  public void update(List<T> elements) {
    if (Lists.isLarge(elements)) {
      Iterator<T> each = elements.iterator();
      clear();
      each.forEachRemaining(this::add);
      return;
    }
    List<T> accepted = passAll(elements);
    if (accepted.isEmpty()) {
      clear();
    } else {
      lists.replace(scope.group(), key(), namespace(), accepted);
    }
  }

  @Override
  public void updateInternal(List<T> elements) {
    update(elements);
  }

  @Override
  public void mergeNamespaces(N target, @Nullable Collection<N> sources) {
    if (sources != null) {
      lists.merge(scope.group(), key(), target, sources);
    }
  }

  @Override
  public void clear() {
    lists.clear(scope.group(), key(), namespace());
  }

  @Override
  byte @Nullable [] query(
      int group, K key, N queried, KeyCodec<K, N> ownKeys, TypeSerializer<List<T>> ownValues)
      throws IOException {
    List<T> list = lists.peek(group, key, queried, ownKeys, ownValues);
    return list == null || list.isEmpty()
        ? null
        : new ListDelimitedSerializer().serializeList(list, elementsOf(ownValues));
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
    limit.check(checkNotNull(element, "ListState takes no null elements."));
    return copier.pass(element);
  }

  private static <T> TypeSerializer<T> elementsOf(TypeSerializer<List<T>> serializer) {
    return ((ListSerializer<T>) serializer).getElementSerializer();
  }
}
