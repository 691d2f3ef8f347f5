package io.spillway.limits;

import io.spillway.bridge.Activity;
import io.spillway.bridge.Poison;
import io.spillway.bridge.StoreException;
import io.spillway.size.ObjectSizer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.FlinkRuntimeException;

/** Names one state in the failures of its serializers, and stops the backend after them. */
@Internal
public final class Failures {
  public final String state;

  /** Whoever calls those serializers says so here. */
  public final Activity activity;

  private final Poison poison;
  private final ObjectSizer sizer;

  public Failures(String state, Poison poison, Activity activity, ObjectSizer sizer) {
    this.activity = activity;
    this.state = state;
    this.poison = poison;
    this.sizer = sizer;
  }

  /** Throws if the backend has been stopped. */
  public void check() {
    poison.check();
  }

  /** Stops the backend, and returns what to throw. An error is thrown as it is. */
  public RuntimeException failure(String action, Throwable cause) {
    if (cause instanceof Error) {
      throw poison.set((Error) cause);
    }
    return poison.set(explain(state, action, cause));
  }

  /** Stops the backend, and returns what to throw. */
  public RuntimeException refusal(String message) {
    return poison.set(new FlinkRuntimeException(message));
  }

  /** What to throw where only a snapshot is affected, and the backend can go on. */
  public static RuntimeException explain(String state, String action, Throwable cause) {
    if (cause instanceof StoreException) {
      return (StoreException) cause;
    } else if (cause instanceof Limit.Exceeded) {
      return ((Limit.Exceeded) cause).in(state);
    }
    return new FlinkRuntimeException(
        "Spillway could not " + action + " of state '" + state + "'. Check its serializer.", cause);
  }

  /** Copies an object of this state. */
  public <T> T copy(TypeSerializer<T> serializer, T object) {
    activity.setSerializing(true);
    try {
      return Copies.of(serializer, object);
    } catch (Throwable e) {
      throw failure("copy an object", e);
    } finally {
      activity.setSerializing(false);
    }
  }

  public <T> LimitCheck<T> limit(Limit limit, TypeSerializer<T> serializer) {
    return new LimitCheck<>(state, limit, serializer, sizer);
  }
}
