package io.spillway.size;

import io.spillway.jit.OutOfLine;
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

  /**
   * An entry of this many times the size that means would give it is an outlier, which they must
   * not replace.
   */
  private static final int OUTLIER_FACTOR = 4;

  private static final int FEW_ELEMENTS = 16;

  /** An empty list or map with its first array. */
  private static final int COLLECTION_BYTES = 96;

  private static final long TTL_BYTES = new ClassShape(TtlValue.class).shallowBytes;

  private final SampleRateLimiter limiter;
  private final SampleRateLimiter outlierLimiter;

  /**
   * Busy entries may be far larger than those that come to the heap, so each kind is sampled by
   * itself.
   */
  private final Schedule ofNew = new Schedule();

  private final Schedule ofKnown = new Schedule();
  private final MeanSize newValues = new MeanSize();
  private final MeanSize keys = new MeanSize();

  /** Of a value, or of one element of a collection. */
  private final MeanSize units = new MeanSize();

  private final ObjectSizer objects;
  private final boolean countsKeys;
  private final Kind kind;
  private final ToLongFunction<Object> serializedBytes;
  private long largestArrayBytes;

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
    outlierLimiter = new SampleRateLimiter(nanos);
    this.countsKeys = countsKeys;
    this.kind = kind;
  }

  /** The size of an entry that had {@code oldBytes} before, or zero if it is new. */
  public long estimate(Object key, Object namespace, Object value, long oldBytes) {
    long guess = guess(value, oldBytes);
    boolean isOutlier =
        ObjectSizer.flatBytes(value) == 0
            && oldBytes
                > OUTLIER_FACTOR * (kind == Kind.COLLECTION ? guess : keys.bytes() + units.bytes());
    Schedule schedule = oldBytes == 0 && kind != Kind.COLLECTION ? ofNew : ofKnown;
    if (schedule.isDue()) {
      long bytes = OutOfLine.get(() -> sample(key, namespace, value, oldBytes == 0));
      schedule.note(bytes, guess);
      return isOutlier && objects.wasSampled() ? Math.max(bytes, oldBytes) : bytes;
    } else if (isOutlier) {
      // A collection that has shrunk is cheap to walk, and may never be used again.
      if ((kind == Kind.COLLECTION && count(value) <= FEW_ELEMENTS) || outlierLimiter.isOver()) {
        objects.grant(FEW_ELEMENTS);
        return reweigh(key, namespace, value, oldBytes);
      }
      return oldBytes;
    }
    return guess;
  }

  /**
   * The same from all of its elements, as far as the sizer has credit for that. It leaves the means
   * alone.
   */
  public long reweigh(Object key, Object namespace, Object value, long oldBytes) {
    if (!objects.hasCredit()) {
      return oldBytes;
    }
    long bytes = OutOfLine.get(() -> keyBytes(key, namespace) + objects.sizeOfAll(value));
    noteArray(objects.largestArrayBytes());
    return objects.wasSampled() || objects.wasPartial() ? Math.max(bytes, oldBytes) : bytes;
  }

  /** The mean size of a value, or of one element of a collection. */
  public long unitBytes() {
    return (long) units.bytes();
  }

  /** Of all that it has met in values. */
  public long largestArrayBytes() {
    return largestArrayBytes;
  }

  private void noteArray(long bytes) {
    largestArrayBytes = Math.max(largestArrayBytes, bytes);
  }

  private long guess(Object value, long oldBytes) {
    if (kind == Kind.COLLECTION) {
      return (long) (keys.bytes() + COLLECTION_BYTES + units.bytes() * count(value));
    }
    // A rare huge array or string would slip through sampling, and they cost nothing to measure.
    boolean wrapped = value instanceof TtlValue;
    long flatBytes = ObjectSizer.flatBytes(wrapped ? ((TtlValue<?>) value).getUserValue() : value);
    if (flatBytes > 0) {
      noteArray(flatBytes);
      return (long) keys.bytes() + flatBytes + (wrapped ? TTL_BYTES : 0);
    }
    return oldBytes > 0 ? oldBytes : (long) (keys.bytes() + newValues.bytes());
  }

  private long keyBytes(Object key, Object namespace) {
    return (countsKeys ? objects.sizeOf(key) : 0) + objects.sizeOf(namespace);
  }

  private long sample(Object key, Object namespace, Object value, boolean isNew) {
    long keyBytes = keyBytes(key, namespace);
    long valueBytes = kind == Kind.UNBOXED ? 0 : objects.sizeOf(value);
    noteArray(objects.largestArrayBytes());
    if (kind != Kind.UNBOXED && objects.wasPartial()) {
      valueBytes = Math.max(valueBytes, serializedBytes.applyAsLong(value));
      // A value or an element that cannot be looked into may be one array.
      noteArray(kind == Kind.OBJECT ? valueBytes : valueBytes / Math.max(1, count(value)));
    }
    keys.add(keyBytes, 1);
    if (kind == Kind.COLLECTION) {
      units.add(Math.max(0, valueBytes - COLLECTION_BYTES), count(value));
    } else {
      units.add(valueBytes, 1);
      newValues.add(valueBytes, isNew ? 1 : 0);
    }
    return keyBytes + valueBytes;
  }

  private static int count(Object collection) {
    return collection instanceof ArrayList
        ? ((ArrayList<?>) collection).size()
        : ((Map<?, ?>) collection).size();
  }

  /** When the next sample is due. */
  private final class Schedule {
    private int interval = 1;
    private int countdown;

    boolean isDue() {
      if (--countdown > 0) {
        return false;
      }
      countdown = interval | 1;
      return interval < LONGEST_INTERVAL || limiter.isOver();
    }

    void note(long bytes, long guess) {
      boolean close = Math.abs(bytes - guess) <= bytes / 4;
      interval = close ? Math.min(2 * interval, LONGEST_INTERVAL) : Math.max(1, interval / 4);
      // An odd gap does not keep hitting the same one of a record's two or four accesses.
      countdown = interval | 1;
    }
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
