package io.spillway.async;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.Need;
import io.spillway.codec.JobObjects;
import io.spillway.state.StateProbe;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.core.asyncprocessing.InternalAsyncFuture;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;
import org.jspecify.annotations.Nullable;

/**
 * What all kinds of V2 state share: when a call runs. The call itself goes to Flink's adaptor
 * {@code S} over the synchronous state.
 */
abstract class AsyncState<K, N, V, S extends InternalKeyedState<K, N, V>>
    implements InternalKeyedState<K, N, V>, Namespaces.Holder {
  final S state;

  private final Scheduler<?> scheduler;
  private final StateProbe probe;
  private Object namespace = VoidNamespace.INSTANCE;

  AsyncState(S state, StateProbe probe, Scheduler<?> scheduler) {
    this.state = state;
    this.probe = probe;
    this.scheduler = scheduler;
  }

  @Override
  public final void setCurrentNamespace(N newNamespace) {
    state.setCurrentNamespace(newNamespace);
    namespace = newNamespace;
  }

  @Override
  public final Object namespace() {
    return namespace;
  }

  @Override
  @SuppressWarnings("unchecked")
  public final void restoreNamespace(Object saved) {
    setCurrentNamespace((N) saved);
  }

  @Override
  public final StateFuture<Void> asyncClear() {
    return write(null, state::asyncClear);
  }

  @Override
  public final void clear() {
    now().clear();
  }

  /** The state for a call that cannot wait, once the record's earlier calls have run. */
  final S now() {
    OpenRecord record = scheduler.caller();
    if (record != null) {
      record.stopPausing();
    }
    return state;
  }

  final <T> StateFuture<T> read(Need need, Supplier<StateFuture<T>> call) {
    return call(need, null, null, call);
  }

  /** A write that reads nothing. It waits only behind other calls. */
  final StateFuture<Void> write(@Nullable Object argument, Supplier<StateFuture<Void>> call) {
    return call(null, null, argument, call);
  }

  /**
   * Runs a call at once, or makes it a step. It cannot wait with objects that the job may reuse.
   */
  final <T> StateFuture<T> call(
      @Nullable Need need,
      @Nullable Object mapKey,
      @Nullable Object argument,
      Supplier<StateFuture<T>> call) {
    OpenRecord record = scheduler.caller();
    return record == null || !record.mayPause()
        ? call.get()
        : new Call<>(record, need, mapKey, argument, call).start();
  }

  /** Whether its namespace is a window. */
  final boolean isWindowed() {
    return !(namespace instanceof VoidNamespace);
  }

  private final class Call<T> implements Step {
    private final OpenRecord record;
    private final @Nullable Need need;
    private final @Nullable Object mapKey;
    private final @Nullable Object argument;
    private final Supplier<StateFuture<T>> call;
    private final boolean leads;
    private @Nullable DeferredFuture<T> future;
    private int round;
    private boolean isReady;

    Call(
        OpenRecord record,
        @Nullable Need need,
        @Nullable Object mapKey,
        @Nullable Object argument,
        Supplier<StateFuture<T>> call) {
      this.record = record;
      this.need = need;
      this.mapKey = mapKey;
      this.argument = argument;
      this.call = call;
      leads = record.noteCall();
    }

    StateFuture<T> start() {
      if (!probe.isForSql && (JobObjects.in(mapKey) != null || JobObjects.in(argument) != null)) {
        record.stopPausing();
        return call.get();
      } else if (prefetch() && !record.hasSteps()) {
        return perform();
      }
      future = new DeferredFuture<>(record);
      record.add(this);
      return future;
    }

    @Override
    public boolean prefetch() {
      isReady = isReady || need == null || probe.prefetch(need, mapKey, leads, round++);
      return isReady;
    }

    @Override
    public void run() {
      requireNonNull(future).become(perform());
    }

    private StateFuture<T> perform() {
      StateFuture<T> done = call.get();
      Object result = ((InternalAsyncFuture<T>) done).get();
      if (result instanceof StateIterator
          ? !((StateIterator<?>) result).isEmpty()
          : probe.sharesObjects && result != null && !(result instanceof Boolean)) {
        record.stopPausing();
      }
      return done;
    }
  }
}
