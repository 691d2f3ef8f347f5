package io.spillway.limits;

import io.spillway.size.ObjectSizer;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputViewStreamWrapper;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.jspecify.annotations.Nullable;

/**
 * Refuses an object that is over a {@link Limit} as the job hands it in, before anything changes.
 *
 * <p>It looks at every string and byte array. Measuring other objects takes time, so it samples
 * them, and the codecs refuse the rest when they spill or go into a snapshot.
 */
@Internal
public final class LimitCheck<T> {
  private static final int INTERVAL = 1024;

  /** A character takes at most three bytes, and at least one of the heap. */
  private static final int MAX_EXPANSION = 4;

  private final String state;
  private final Limit limit;
  private final TypeSerializer<T> serializer;
  private final ObjectSizer sizer;
  private final boolean fixedLength;
  private final int suspectAboveBytes;
  private int untilSample;

  LimitCheck(String state, Limit limit, TypeSerializer<T> serializer, ObjectSizer sizer) {
    this.state = state;
    this.limit = limit;
    this.serializer = serializer;
    this.sizer = sizer;
    fixedLength = serializer.getLength() >= 0;
    suspectAboveBytes = limit.maxBytes / MAX_EXPANSION;
  }

  public void check(@Nullable T object) {
    if (!fixedLength) {
      check(object, object instanceof TtlValue ? ((TtlValue<?>) object).getUserValue() : object);
    }
  }

  /** {@code bulk} is the part of the object that is most likely to be long. */
  public void check(@Nullable T object, @Nullable Object bulk) {
    long heapBytes = 0;
    if (bulk instanceof String) {
      heapBytes = ((String) bulk).length();
    } else if (bulk instanceof byte[]) {
      heapBytes = ((byte[]) bulk).length;
    } else if (--untilSample < 0) {
      untilSample = INTERVAL;
      heapBytes = sizer.sizeOf(object);
    }
    if (heapBytes > suspectAboveBytes) {
      // Where one is large, the next may be too.
      untilSample = 0;
      try {
        limit.check(serializedBytes(object));
      } catch (Limit.Exceeded e) {
        throw e.in(state);
      }
    }
  }

  /** Zero if the object cannot be serialized, which matters only once it has to be. */
  private long serializedBytes(@Nullable T object) {
    Counter counter = new Counter();
    try {
      serializer.serialize(object, new DataOutputViewStreamWrapper(counter));
      return counter.bytes;
    } catch (IOException | RuntimeException e) {
      return 0;
    }
  }

  private static final class Counter extends OutputStream {
    long bytes;

    @Override
    public void write(int oneByte) {
      bytes++;
    }

    @Override
    public void write(byte[] source, int offset, int length) {
      bytes += length;
    }
  }
}
