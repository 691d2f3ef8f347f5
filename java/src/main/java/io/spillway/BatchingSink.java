package io.spillway;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.spillway.batch.BatchWriter;
import io.spillway.batch.Limits;
import io.spillway.batch.Sizer;
import io.spillway.batch.TunedSizer;
import io.spillway.config.Tuning;
import io.spillway.size.ObjectSizer;
import java.io.IOException;
import java.time.Duration;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.SerializableFunction;
import org.jspecify.annotations.Nullable;

/**
 * A sink that sends records in batches, and finds their best size by measuring. It works with any
 * state backend. A checkpoint waits for all earlier records, so each is sent at least once.
 *
 * <pre>{@code
 * orders.sinkTo(BatchingSink.<Order>builder(batch -> Warehouse.insert(batch)).build());
 * }</pre>
 *
 * @param <T> the type of the records
 */
@PublicEvolving
public final class BatchingSink<T> implements Sink<T> {
  private static final long serialVersionUID = 1L;

  private final BatchSender<T> sender;
  private final Limits limits;
  private final @Nullable SerializableFunction<? super T, ? extends Number> bytesOf;
  private final Tuning tuning;
  private final @Nullable Adjustment adjustment;

  private BatchingSink(Builder<T> builder) {
    sender = builder.sender;
    limits =
        new Limits(
            builder.maxRecords,
            builder.maxBytes,
            builder.lingerNanos,
            builder.retries,
            builder.firstWaitNanos);
    bytesOf = builder.bytesOf;
    tuning = builder.tuning;
    adjustment = builder.adjustment;
  }

  /** Starts a sink that hands its batches to {@code sender}. */
  public static <T> Builder<T> builder(BatchSender<T> sender) {
    return new Builder<>(requireNonNull(sender, "sender"));
  }

  /** Flink 1.20 declares a second method of this name, which it never calls if this one exists. */
  @Override
  public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
    Sizer sizer = null;
    try {
      sender.open(context);
      sizer = sizer(context);
      return BatchWriter.start(context, limits, weigher(), sizer, sender::send, sender::close);
    } catch (Throwable e) {
      IOUtils.closeAllQuietly(sizer, sender::close);
      ExceptionUtils.rethrowIfFatalErrorOrOOM(e);
      throw new IOException("The batching sink could not start: " + e, e);
    }
  }

  private ToLongFunction<T> weigher() {
    SerializableFunction<? super T, ? extends Number> own = bytesOf;
    return own == null ? new ObjectSizer()::sizeOf : record -> own.apply(record).longValue();
  }

  private Sizer sizer(WriterInitContext context) throws IOException {
    Adjustment own = adjustment;
    if (own == null) {
      return TunedSizer.open(context, limits.capacity, tuning);
    }
    return lap ->
        own.newReserve(
            new Adjustment.Lap(
                lap.number,
                Duration.ofNanos(lap.nanos),
                lap.bytes,
                lap.records,
                lap.reserve,
                limits.capacity));
  }

  /**
   * Collects a sink's settings, of which none needs to be set. The size of the batches is automatic
   * unless {@link #sweep}, {@link #fixedSize} or {@link #adjustment} is called, and then the last
   * of these holds.
   *
   * @param <T> the type of the records
   */
  public static final class Builder<T> {
    private static final int MAX_CAPACITY = 1 << 20;
    private static final int MAX_SWEPT_SIZES = 256;

    private final BatchSender<T> sender;
    private int maxRecords = 4096;
    private long maxBytes = 4 << 20;
    private @Nullable SerializableFunction<? super T, ? extends Number> bytesOf;
    private long lingerNanos = Duration.ofMillis(100).toNanos();
    private int retries = 3;
    private long firstWaitNanos = Duration.ofSeconds(1).toNanos();
    private Tuning tuning = Tuning.AUTOMATIC;
    private @Nullable Adjustment adjustment;

    private Builder(BatchSender<T> sender) {
      this.sender = sender;
    }

    /** Sets the most records in a batch, which is the ring's capacity. It is 4,096 unless set. */
    public Builder<T> maxRecords(int records) {
      require(
          records > 0 && records <= MAX_CAPACITY, "maxRecords", records, "1 to " + MAX_CAPACITY);
      maxRecords = records;
      return this;
    }

    /** Sets the most bytes in a batch, 4 MiB unless set. A larger record is sent alone. */
    public Builder<T> maxBytes(MemorySize size) {
      require(size.getBytes() > 0, "maxBytes", size, "a size above zero");
      maxBytes = size.getBytes();
      return this;
    }

    /** Says how many bytes a record counts as. Unless set, it is an estimate of its heap. */
    public Builder<T> bytesOf(SerializableFunction<? super T, ? extends Number> function) {
      bytesOf = requireNonNull(function, "function");
      return this;
    }

    /** Sets how long a record waits for its batch to fill, 100 ms unless set. */
    public Builder<T> linger(Duration time) {
      require(!time.isNegative(), "linger", time, "a duration of zero or more");
      lingerNanos = NANOSECONDS.convert(time);
      return this;
    }

    /**
     * Sets how often a failed send is repeated before the task fails: 3 times, from 1 s, unless
     * set. Each wait is twice the one before, up to 32 times the first.
     */
    public Builder<T> retries(int times, Duration firstWait) {
      require(times >= 0, "retries", times, "zero or more");
      require(!firstWait.isNegative(), "firstWait", firstWait, "a duration of zero or more");
      retries = times;
      firstWaitNanos = NANOSECONDS.convert(firstWait);
      return this;
    }

    /**
     * Measures sizes from {@link #maxRecords} down, and reports each one's mean and variance.
     *
     * @param laps how many laps each size gets
     * @param step how many records fewer the next size has
     * @param roundTrip whether to start over after the smallest size, or to stay at it
     */
    public Builder<T> sweep(int laps, int step, boolean roundTrip) {
      require(laps >= 2, "laps", laps, "2 or more, which a variance needs");
      require(step > 0, "step", step, "1 or more");
      tuning = Tuning.sweep(laps, step, roundTrip);
      adjustment = null;
      return this;
    }

    /** Keeps the size at {@link #maxRecords}. */
    public Builder<T> fixedSize() {
      return adjustment(lap -> 0);
    }

    /** Leaves the size to {@code adjustment}. */
    public Builder<T> adjustment(Adjustment adjustment) {
      this.adjustment = requireNonNull(adjustment, "adjustment");
      tuning = Tuning.AUTOMATIC;
      return this;
    }

    /**
     * Returns the sink.
     *
     * @throws IllegalArgumentException if the settings do not fit together, or a function cannot be
     *     serialized
     */
    public BatchingSink<T> build() {
      if (tuning.isSweep()) {
        int leastStep = (maxRecords + MAX_SWEPT_SIZES - 1) / MAX_SWEPT_SIZES;
        require(
            tuning.step >= leastStep && tuning.step < maxRecords,
            "step",
            tuning.step,
            String.format(
                "at least %d and less than maxRecords, %d, so that the sweep has 2 to %d sizes",
                leastStep, maxRecords, MAX_SWEPT_SIZES));
      }
      BatchingSink<T> sink = new BatchingSink<>(this);
      try {
        InstantiationUtil.serializeObject(sink);
      } catch (IOException e) {
        throw new IllegalArgumentException(
            "Flink cannot ship the batching sink to its tasks: "
                + e
                + ". Keep such an object in a transient field, and make it in BatchSender.open."
                + " A lambda or an inner class must not refer to one.",
            e);
      }
      return sink;
    }

    private static void require(boolean valid, String name, Object value, String cure) {
      if (!valid) {
        throw new IllegalArgumentException(
            String.format(
                "Invalid value '%s' for the batching sink's %s. Use %s.", value, name, cure));
      }
    }
  }
}
