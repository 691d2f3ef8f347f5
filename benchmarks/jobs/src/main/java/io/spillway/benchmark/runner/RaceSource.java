package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.EndlessSource;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the {@link Race} to start, and then emits the numbers below a count and the last
 * watermark. It stays open after that, so that the job's state can be weighed or checkpointed.
 */
public final class RaceSource extends EndlessSource<Long> {
  private static final long serialVersionUID = 1L;
  private static final int RECORDS_PER_WATERMARK = 1_000;

  private final long records;

  /** Creates the source. Its watermarks take a record's number for its time in milliseconds. */
  public RaceSource(long records) {
    this.records = records;
  }

  @Override
  public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
    if (context.currentParallelism() != 1) {
      throw new IllegalArgumentException(
          "This scenario runs in one slot, not " + context.currentParallelism());
    }
    return new Reader<>(context) {
      // Made at the start, so that the wait for it is not the time of a record.
      private @Nullable Meter meter;
      private long next;

      @Override
      protected boolean step(ReaderOutput<Long> output) {
        if (next == records || !Race.isRunning()) {
          return false;
        }
        if (meter == null) {
          meter = new Meter();
        }
        output.collect(next++);
        meter.emitted();
        if (next == records) {
          output.emitWatermark(Watermark.MAX_WATERMARK);
        } else if (next % RECORDS_PER_WATERMARK == 0) {
          output.emitWatermark(new Watermark(next - 1));
        }
        return true;
      }
    };
  }
}
