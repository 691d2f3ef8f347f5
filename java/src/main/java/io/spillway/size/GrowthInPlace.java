package io.spillway.size;

import io.spillway.jit.OutOfLine;
import java.lang.ref.WeakReference;
import java.util.function.LongSupplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Learns how much a state's values grow after the job has been handed them. Their sizes are taken
 * before that, and one that is never used again would otherwise count as small for ever.
 */
@Internal
public final class GrowthInPlace {
  private static final int LONGEST_INTERVAL = 255;
  private static final int SHORTEST_INTERVAL = 15;

  private static final int NOTABLE_BYTES = 1 << 10;

  private final SampleRateLimiter limiter;
  private final ObjectSizer objects;
  private @Nullable WeakReference<Object> sample;
  private long sampleBytes;
  private int sampleHash;

  /** How often the sample has been handed out, since it may have grown each time. */
  private int sampleUses;

  private long meanBytes;
  private int countdown;

  public GrowthInPlace(ObjectSizer objects, LongSupplier nanos) {
    this.objects = objects;
    limiter = new SampleRateLimiter(nanos);
  }

  /** The growth to expect of a value that the job is about to get, under its entry's hash. */
  public long expectedBytes(int hash, Object value) {
    if (--countdown < 0 && isDue()) {
      OutOfLine.run(() -> takeSample(hash, value));
    } else if (hash == sampleHash) {
      sampleUses++;
    }
    return Math.max(0, meanBytes);
  }

  private boolean isDue() {
    countdown = LONGEST_INTERVAL;
    return meanBytes > NOTABLE_BYTES || limiter.isOver();
  }

  @SuppressWarnings("ReferenceEquality")
  private void takeSample(int hash, Object value) {
    Object last = sample == null ? null : sample.get();
    long bytes = objects.sizeOf(value);
    if (last != null) {
      long grownBytes = (last == value ? bytes : objects.sizeOf(last)) - sampleBytes;
      meanBytes = (3 * meanBytes + grownBytes / sampleUses) / 4;
    }
    sample = new WeakReference<>(value);
    sampleBytes = bytes;
    sampleUses = 1;
    sampleHash = hash;
    countdown = meanBytes > NOTABLE_BYTES ? SHORTEST_INTERVAL : LONGEST_INTERVAL;
  }
}
