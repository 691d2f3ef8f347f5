package io.spillway.state;

import static java.util.Objects.requireNonNull;

import io.spillway.alias.StateAliases;
import io.spillway.codec.JobObjects;
import io.spillway.table.Access;
import io.spillway.table.Sharing;
import io.spillway.table.StateTable;
import java.util.Collection;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.jspecify.annotations.Nullable;

/** State that folds its inputs into one object. */
abstract class FoldedState<K, N, I, V, O> extends SingleState<K, N, V>
    implements InternalMergingState<K, N, I, V, O> {
  /** The last input that began an entry. */
  private @Nullable I firstInput;

  FoldedState(StateTable<V> table, StateContext context) {
    super(table, context);
  }

  @Override
  public final void add(@Nullable I input) throws Exception {
    if (input == null && table.codec.sharing != Sharing.COPIED) {
      clear();
      return;
    }
    StateAliases<V> aliases = handover.aliases;
    if (aliases != null) {
      aliases.beforeFold(requireNonNull(input));
    }
    Object key = key();
    Object namespace = namespace();
    V soFar = takeForFold(key, namespace);
    // The result may be the input or hold a part of it, so it is the result that is handed over.
    V folded = fold(soFar, input);
    if (folded == null) {
      clear();
      return;
    } else if (aliases != null && soFar == null && JobObjects.in(input) != null) {
      // Sliding windows get one input after another, and each may keep it to change it later.
      folded = input == firstInput ? failures.copy(getValueSerializer(), folded) : folded;
      firstInput = input;
    }
    write(key, namespace, folded);
  }

  @Override
  public final @Nullable V getInternal() {
    return read();
  }

  @Override
  public final void updateInternal(@Nullable V value) {
    write(value);
  }

  @Override
  public final void mergeNamespaces(N target, @Nullable Collection<N> sources) throws Exception {
    if (sources == null) {
      return;
    }
    Object key = key();
    V merged = null;
    for (N source : sources) {
      Object namespace = normalNamespace(source);
      V value = takeForFold(key, namespace);
      if (value != null) {
        table.remove(scope.group(), key, namespace);
        merged = merged == null ? value : merge(merged, value);
      }
    }
    if (merged != null) {
      Object namespace = normalNamespace(target);
      V existing = takeForFold(key, namespace);
      write(key, namespace, existing == null ? merged : merge(existing, merged));
    }
  }

  /** May change and return {@code soFar}. Only RocksDB passes a null input on. */
  abstract @Nullable V fold(@Nullable V soFar, @Nullable I input) throws Exception;

  /** May change and return either argument. */
  abstract V merge(V first, V second) throws Exception;

  private @Nullable V takeForFold(Object key, Object namespace) {
    enter();
    Access access = table.codec.sharing == Sharing.COPIED ? Access.READ : Access.WRITE;
    V value = table.get(scope.group(), key, namespace, access);
    return leave(value == null ? null : handover.out(value, scope.group(), key, namespace, null));
  }
}
