package io.spillway.state;

import static org.apache.flink.util.Preconditions.checkNotNull;

import io.spillway.alias.Place;
import io.spillway.alias.StateAliases;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ListCodec;
import io.spillway.collection.Lists;
import io.spillway.table.Sharing;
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
    implements InternalListState<K, N, T>, StateAliases.Holder<T> {
  /** How many of the elements that are stored at once the job is taken to be able to refill. */
  private static final int REMEMBERED_ELEMENTS = 8;

  private final Lists<T> lists;
  private final Handover<T> handover;
  private final @Nullable UnaryOperator<T> copyElement;
  private final @Nullable PaneSharing<T> panes;

  SpillableListState(Lists<T> lists, StateContext context) {
    super(lists.table, context);
    this.lists = lists;
    this.handover = new Handover<>(context, lists.table, this);
    this.copyElement = lists.table.codec.sharing == Sharing.COPIED ? handover::copyOut : null;
    panes =
        PaneSharing.appliesTo(lists.table.codec)
            ? new PaneSharing<>(lists, handover, context.tiers)
            : null;
  }

  @Override
  public @Nullable Iterable<T> get() {
    return getInternal();
  }

  @Override
  public @Nullable List<T> getInternal() {
    enter();
    int group = scope.group();
    Object key = lists.table.codec.ownKey(key());
    Object namespace = lists.table.codec.ownNamespace(namespace());
    if (panes != null && panes.mustUnshare()) {
      return leave(panes.unshare(group, key, namespace));
    }
    StateAliases<T> aliases = handover.aliases;
    return leave(
        lists.get(
            group,
            key,
            namespace,
            copyElement,
            aliases == null
                ? elements -> {}
                : elements -> aliases.readList(elements, group, key, namespace)));
  }

  @Override
  public void add(T element) {
    enter();
    check(element);
    Object key = key();
    Object namespace = namespace();
    if (panes == null || !panes.add(scope.group(), key, namespace, element)) {
      lists.add(
          scope.group(), key, namespace, handover.in(element, scope.group(), key, namespace, null));
    }
    leave();
  }

  @Override
  public void addAll(List<T> elements) {
    enter();
    if (Lists.isStreamed(elements)) {
      elements.forEach(this::add);
      leave();
      return;
    }
    checkAll(elements);
    if (!elements.isEmpty()) {
      Object key = key();
      Object namespace = namespace();
      lists.addAll(scope.group(), key, namespace, handOver(elements, key, namespace));
    }
    leave();
  }

  @Override
  public void update(List<T> elements) {
    enter();
    if (Lists.isStreamed(elements)) {
      Iterator<T> each = elements.iterator();
      clear();
      each.forEachRemaining(this::add);
      leave();
      return;
    }
    checkAll(elements);
    if (elements.isEmpty()) {
      clear();
    } else {
      Object key = key();
      Object namespace = namespace();
      vacate(key, namespace);
      lists.table.put(scope.group(), key, namespace, handOver(elements, key, namespace));
    }
    leave();
  }

  @Override
  public void updateInternal(List<T> elements) {
    update(elements);
  }

  @Override
  public void mergeNamespaces(N target, @Nullable Collection<N> sources) {
    enter();
    if (sources != null) {
      List<Object> normalSources = new ArrayList<>(sources.size());
      sources.forEach(source -> normalSources.add(normalNamespace(source)));
      Object key = key();
      Object namespace = normalNamespace(target);
      lists.merge(scope.group(), key, namespace, normalSources);
      if (handover.aliases != null) {
        for (Object source : normalSources) {
          handover.aliases.moveList(scope.group(), key, source, namespace);
        }
      }
    }
    leave();
  }

  @Override
  public void clear() {
    enter();
    Object key = key();
    Object namespace = namespace();
    vacate(key, namespace);
    lists.table.remove(scope.group(), key, namespace);
    leave();
  }

  @Override
  public @Nullable T find(Place place) {
    return lists.findLast(place.group, place.key, place.namespace, place::isHeldBy);
  }

  @Override
  public void replace(Place place, T element) {
    lists.replaceLast(place.group, place.key, place.namespace, place::isHeldBy, element);
  }

  @Override
  byte @Nullable [] query(
      int group, Object key, Object queried, KeyCodec ownKeys, TypeSerializer<List<T>> ownValues)
      throws IOException {
    List<T> list =
        lists.table.peek(
            group, key, queried, ownKeys, new ListCodec<>((ListSerializer<T>) ownValues));
    return list == null || list.isEmpty()
        ? null
        : new ListDelimitedSerializer()
            .serializeList(list, ((ListSerializer<T>) ownValues).getElementSerializer());
  }

  private void vacate(Object key, Object namespace) {
    if (handover.aliases != null) {
      handover.aliases.vacateList(scope.group(), key, namespace);
    }
  }

  private List<T> handOver(List<T> elements, Object key, Object namespace) {
    List<T> stored = new ArrayList<>(elements.size());
    int left = elements.size();
    T previous = null;
    for (T element : elements) {
      boolean remembers = left-- <= REMEMBERED_ELEMENTS;
      // The first of two such elements is not in state yet, where the aliases would look for it.
      boolean repeats = handover.aliases != null && element == previous;
      stored.add(
          repeats
              ? failures.copy(handover.serializer, element)
              : handover.in(element, scope.group(), key, namespace, null, remembers));
      previous = element;
    }
    return stored;
  }

  private void checkAll(List<T> elements) {
    checkNotNull(elements, "ListState takes no null list.").forEach(this::check);
  }

  private void check(T element) {
    handover.check(checkNotNull(element, "ListState takes no null elements."));
  }
}
