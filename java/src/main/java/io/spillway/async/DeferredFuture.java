package io.spillway.async;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.asyncprocessing.AsyncFutureImpl;
import org.apache.flink.core.asyncprocessing.InternalAsyncFuture;
import org.apache.flink.core.state.StateFutureUtils;
import org.apache.flink.util.function.BiFunctionWithException;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The result of a step. A callback on it becomes a step of the same record, so it needs no mail of
 * its own, and runs while the objects that it gets are still those of state.
 *
 * <p>It uses nothing of its base class, by which Flink tells that a future may be incomplete.
 */
final class DeferredFuture<T> extends AsyncFutureImpl<T> {
  private final OpenRecord record;

  /** What the step has returned. */
  private @Nullable InternalAsyncFuture<T> source;

  /** Callbacks whose turn came before the step's. */
  private List<Runnable> early = List.of();

  DeferredFuture(OpenRecord record) {
    super(null, null);
    this.record = record;
  }

  /** Flink's complete futures let a composing callback return null. */
  void become(@Nullable StateFuture<T> result) {
    source =
        (InternalAsyncFuture<T>)
            (result != null ? result : StateFutureUtils.<T>completedVoidFuture());
    early.forEach(Runnable::run);
  }

  @Override
  public void complete(T result) {
    become(StateFutureUtils.completedFuture(result));
  }

  @Override
  public void completeExceptionally(String message, Throwable cause) {
    throw new IllegalStateException(message, cause);
  }

  @Override
  public boolean isDone() {
    return source != null && source.isDone();
  }

  @Override
  public T get() {
    return checkNotNull(source, "The state has not answered yet.").get();
  }

  @Override
  public <A> AsyncFutureImpl<A> makeNewFuture() {
    return new DeferredFuture<>(record);
  }

  @Override
  public void thenSyncAccept(ThrowingConsumer<? super T, ? extends Exception> action) {
    thenAccept(action);
  }

  @Override
  public <U> InternalAsyncFuture<U> thenApply(
      FunctionWithException<? super T, ? extends U, ? extends Exception> function) {
    return then(known -> known.thenApply(function));
  }

  @Override
  public InternalAsyncFuture<Void> thenAccept(
      ThrowingConsumer<? super T, ? extends Exception> action) {
    return then(known -> known.thenAccept(action));
  }

  @Override
  public <U> InternalAsyncFuture<U> thenCompose(
      FunctionWithException<? super T, ? extends StateFuture<U>, ? extends Exception> action) {
    return then(known -> known.thenCompose(action));
  }

  @Override
  public <U, V> InternalAsyncFuture<V> thenCombine(
      StateFuture<? extends U> other,
      BiFunctionWithException<? super T, ? super U, ? extends V, ? extends Exception> function) {
    return then(known -> known.thenCombine(other, function));
  }

  @Override
  public <U, V> InternalAsyncFuture<Tuple2<Boolean, Object>> thenConditionallyApply(
      FunctionWithException<? super T, Boolean, ? extends Exception> condition,
      FunctionWithException<? super T, ? extends U, ? extends Exception> ifTrue,
      FunctionWithException<? super T, ? extends V, ? extends Exception> ifFalse) {
    return then(known -> known.thenConditionallyApply(condition, ifTrue, ifFalse));
  }

  @Override
  public <U> InternalAsyncFuture<Tuple2<Boolean, U>> thenConditionallyApply(
      FunctionWithException<? super T, Boolean, ? extends Exception> condition,
      FunctionWithException<? super T, ? extends U, ? extends Exception> ifTrue) {
    return then(known -> known.thenConditionallyApply(condition, ifTrue));
  }

  @Override
  public InternalAsyncFuture<Boolean> thenConditionallyAccept(
      FunctionWithException<? super T, Boolean, ? extends Exception> condition,
      ThrowingConsumer<? super T, ? extends Exception> ifTrue,
      ThrowingConsumer<? super T, ? extends Exception> ifFalse) {
    return then(known -> known.thenConditionallyAccept(condition, ifTrue, ifFalse));
  }

  @Override
  public <U, V> InternalAsyncFuture<Tuple2<Boolean, Object>> thenConditionallyCompose(
      FunctionWithException<? super T, Boolean, ? extends Exception> condition,
      FunctionWithException<? super T, ? extends StateFuture<U>, ? extends Exception> ifTrue,
      FunctionWithException<? super T, ? extends StateFuture<V>, ? extends Exception> ifFalse) {
    return then(known -> known.thenConditionallyCompose(condition, ifTrue, ifFalse));
  }

  @Override
  public <U> InternalAsyncFuture<Tuple2<Boolean, U>> thenConditionallyCompose(
      FunctionWithException<? super T, Boolean, ? extends Exception> condition,
      FunctionWithException<? super T, ? extends StateFuture<U>, ? extends Exception> ifTrue) {
    return then(known -> known.thenConditionallyCompose(condition, ifTrue));
  }

  private <U> InternalAsyncFuture<U> then(
      Function<InternalAsyncFuture<T>, InternalAsyncFuture<U>> callback) {
    if (source != null) {
      return callback.apply(source);
    }
    DeferredFuture<U> next = new DeferredFuture<>(record);
    record.add(() -> whenKnown(() -> next.become(callback.apply(checkNotNull(source)))));
    return next;
  }

  private void whenKnown(Runnable callback) {
    if (source != null) {
      callback.run();
    } else {
      early = new ArrayList<>(early);
      early.add(callback);
    }
  }
}
