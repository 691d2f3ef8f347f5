package io.spillway.size;

import java.util.ArrayList;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.ttl.TtlValue;

/**
 * Estimates the heap that one state's entries take, cheaply enough for every write. It measures
 * every entry while its guesses are off, and ever fewer while they are close.
 */
@Internal
public final class EntrySizer {
  private static final int LONGEST_INTERVAL = 128;

  /** An empty list or map with its first array. */
  private static final int COLLECTION_BYTES = 96;

  private static final long TTL_BYTES = new ClassShape(TtlValue.class).shallowBytes;

  private final SampleRateLimiter limiter;
  private final MeanSize keys = new MeanSize();

  /** Of a value, or of one element of a collection. */
  private final MeanSize units = new MeanSize();

  private final ObjectSizer objects;
  private final boolean countsKeys;
  private final Kind kind;
  private final ToLongFunction<Object> serializedBytes;
  private int interval = 1;
  private int countdown;

  /** {@code serializedBytes} is the least that a value counts as if it cannot be measured whole. */
  public EntrySizer(
      ObjectSizer objects,
      LongSupplier nanos,
      boolean countsKeys,
      Kind kind,
      ToLongFunction<Object> serializedBytes) {
    this.serializedBytes = serializedBytes;
    this.objects = objects;
    limiter = new SampleRateLimiter(nanos);
    this.countsKeys = countsKeys;
    this.kind = kind;
  }

  /** The size of an entry that had {@code oldBytes} before, or zero if it is new. */
  public long estimate(Object key, Object namespace, Object value, long oldBytes) {
    long guess = guess(value, oldBytes);
    boolean shrunkOrUnusual = kind == Kind.COLLECTION && oldBytes > 4 * guess;
    return shrunkOrUnusual || (--countdown <= 0 && isDue())
        ? measure(key, namespace, value, guess)
        : guess;
  }

  /** The mean size of a value, or of one element of a collection. */
  public long unitBytes() {
    return (long) units.bytes();
  }

  private long guess(Object value, long oldBytes) {
    if (kind == Kind.COLLECTION) {
      return (long) (keys.bytes() + COLLECTION_BYTES + units.bytes() * count(value));
    }
    // A rare huge array or string would slip through sampling, and they cost nothing to measure.
    boolean wrapped = value instanceof TtlValue;
    long flatBytes = ObjectSizer.flatBytes(wrapped ? ((TtlValue<?>) value).getUserValue() : value);
    if (flatBytes > 0) {
      return (long) keys.bytes() + flatBytes + (wrapped ? TTL_BYTES : 0);
    }
    return oldBytes > 0 ? oldBytes : (long) (keys.bytes() + units.bytes());
  }

  private boolean isDue() {
    countdown = interval | 1;
    return interval < LONGEST_INTERVAL || limiter.isOver();
  }

  private long measure(Object key, Object namespace, Object value, long guess) {
    long keyBytes = (countsKeys ? objects.sizeOf(key) : 0) + objects.sizeOf(namespace);
    long valueBytes = kind == Kind.UNBOXED ? 0 : objects.sizeOf(value);
    if (kind != Kind.UNBOXED && objects.wasPartial()) {
      valueBytes = Math.max(valueBytes, serializedBytes.applyAsLong(value));
    }
    keys.add(keyBytes, 1);
    if (kind == Kind.COLLECTION) {
      units.add(Math.max(0, valueBytes - COLLECTION_BYTES), count(value));
    } else {
      units.add(valueBytes, 1);
    }

    long bytes = keyBytes + valueBytes;
    boolean close = Math.abs(bytes - guess) <= bytes / 4;
    interval = close ? Math.min(2 * interval, LONGEST_INTERVAL) : Math.max(1, interval / 4);
    // An odd gap does not keep hitting the same one of a record's two or four accesses.
    countdown = interval | 1;
    return bytes;
  }

  private static int count(Object collection) {
    return collection instanceof ArrayList
        ? ((ArrayList<?>) collection).size()
        : ((Map<?, ?>) collection).size();
  }

  /** What a state's values are. */
  public enum Kind {
    /** Numbers that the table keeps in its own arrays. */
    UNBOXED,
    /** Any single object. */
    OBJECT,
    /** An {@code ArrayList} or a map. */
    COLLECTION
  }
}
