package io.spillway.codec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/** Tells the job's own object from the element that state holds, which a TTL wraps around it. */
@Internal
public final class JobObjects {
  private JobObjects() {}

  /** Null if the element has no object that could change. */
  public static @Nullable Object in(@Nullable Object element) {
    Object object = element instanceof TtlValue ? ((TtlValue<?>) element).getUserValue() : element;
    return object == ElementCodec.NULL
            || object instanceof String
            || object instanceof Long
            || object instanceof Integer
            || object instanceof Enum
        ? null
        : object;
  }

  /** An element like this one that has another object. */
  public static Object rewrap(Object element, Object object) {
    return element instanceof TtlValue
        ? new TtlValue<>(object, ((TtlValue<?>) element).getLastAccessTimestamp())
        : object;
  }
}
