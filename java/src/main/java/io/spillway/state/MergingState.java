package io.spillway.state;

import io.spillway.tier.StateTable;
import java.util.Collection;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.jspecify.annotations.Nullable;

/** State whose namespaces can be merged, as session windows are. */
abstract class MergingState<K, N, I, V, O> extends TableState<K, N, V>
    implements InternalMergingState<K, N, I, V, O> {
  MergingState(StateDescriptor.Type type, StateTable<K, N, V> table, KeyScope<K> scope) {
    super(type, table, scope);
  }

  @Override
  public final void mergeNamespaces(N target, @Nullable Collection<N> sources) throws Exception {
    if (sources == null) {
      return;
    }
    K key = scope.key();
    int group = scope.group();
    V merged = null;
    for (N source : sources) {
      V value = table.get(group, key, source, true);
      if (value != null) {
        table.remove(group, key, source);
        merged = merged == null ? value : merge(merged, value);
      }
    }
    if (merged != null) {
      V existing = table.get(group, key, target, true);
      table.put(group, key, target, existing == null ? merged : merge(existing, merged));
    }
  }

  /** May change and return either argument. */
  abstract V merge(V first, V second) throws Exception;
}
