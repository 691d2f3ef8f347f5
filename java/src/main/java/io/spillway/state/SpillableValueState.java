package io.spillway.state;

import io.spillway.table.StateTable;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.jspecify.annotations.Nullable;

/** {@code ValueState} over a {@link StateTable}. */
final class SpillableValueState<K, N, V> extends SingleState<K, N, V>
    implements InternalValueState<K, N, V> {

  private final @Nullable V defaultValue;

  SpillableValueState(StateTable<V> table, StateContext context, @Nullable V defaultValue) {
    super(table, context);
    this.defaultValue = defaultValue;
  }

  @Override
  public @Nullable V value() {
    V value = read();
    if (value != null) {
      return value;
    }
    return defaultValue == null ? null : failures.copy(getValueSerializer(), defaultValue);
  }

  @Override
  public void update(@Nullable V value) {
    write(value);
  }
}
