package io.spillway.benchmark.keyed;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkOutput;

/** Event time that goes by the source's steps, and so is the same however fast a backend is. */
final class EventTime {
  private static final int STEPS_PER_WATERMARK = 16;
  private static final int TIE_BITS = 28;

  private EventTime() {}

  static void advance(long step, WatermarkOutput output) {
    if (step % STEPS_PER_WATERMARK == 0) {
      output.emitWatermark(new Watermark((step << TIE_BITS) - 1));
    }
  }

  /**
   * Returns a time in {@code dueStep} that only {@code step} sets: ties would fire in any order.
   */
  static long timestamp(long dueStep, long step) {
    return (dueStep << TIE_BITS) | (step & ((1 << TIE_BITS) - 1));
  }
}
