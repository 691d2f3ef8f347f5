package io.spillway.jit;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Runs a slow path where the JIT compiler cannot inline it.
 *
 * <p>HotSpot inlines whatever has been called a few hundred times. Left alone, it compiles the
 * store's whole path into every operator's method that uses state, and again whenever state begins
 * to spill. That takes seconds, and uses up the room for inlining the fast path. Only the JDK's own
 * classes may forbid inlining, but no compiler sees through a method handle that is not a constant.
 */
@Internal
public final class OutOfLine {
  /** Not final, since they would then be constants. */
  private static MethodHandle get = find(Supplier.class, "get", Object.class);

  private static MethodHandle run = find(Runnable.class, "run", void.class);

  private OutOfLine() {}

  @SuppressWarnings("unchecked")
  public static <T extends @Nullable Object> T get(Supplier<T> path) {
    try {
      return (T) get.invokeExact(path);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  public static void run(Runnable path) {
    try {
      run.invokeExact(path);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static AssertionError unchecked(Throwable thrown) {
    ExceptionUtils.rethrow(thrown);
    return new AssertionError(thrown);
  }

  private static MethodHandle find(Class<?> type, String method, Class<?> result) {
    try {
      return MethodHandles.publicLookup().findVirtual(type, method, MethodType.methodType(result));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Every JDK has " + type.getName() + "." + method, e);
    }
  }
}
