package io.spillway.size;

import java.lang.ref.WeakReference;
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

  private final ObjectSizer objects;
  private @Nullable WeakReference<Object> sample;
  private long sampleBytes;
  private long meanBytes;
  private int countdown;

  public GrowthInPlace(ObjectSizer objects) {
    this.objects = objects;
  }

  /** The growth to expect of a value that the job is about to get. */
  public long expectedBytes(Object value) {
    if (--countdown < 0) {
      takeSample(value);
    }
    return Math.max(0, meanBytes);
  }

  @SuppressWarnings("ReferenceEquality")
  private void takeSample(Object value) {
    Object last = sample == null ? null : sample.get();
    long bytes = objects.sizeOf(value);
    // The same object may have been handed out, and have grown, many times since.
    if (last != null && last != value) {
      meanBytes = (3 * meanBytes + objects.sizeOf(last) - sampleBytes) / 4;
    }
    sample = new WeakReference<>(value);
    sampleBytes = bytes;
    countdown = meanBytes > 0 ? SHORTEST_INTERVAL : LONGEST_INTERVAL;
  }
}
