package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.runner.Meter;
import io.spillway.jobs.harness.EndlessSource;
import java.util.EnumSet;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;

/**
 * Emits the positions of the events that a query reads, and watermarks at fixed positions. All
 * tables share one source, so that none runs ahead of another.
 */
final class PositionSource extends EndlessSource<Long> {
  private static final long serialVersionUID = 1L;

  private final Generator generator;
  private final EnumSet<Kind> kinds;
  private final Cuts cuts;

  PositionSource(Generator generator, EnumSet<Kind> kinds, Cuts cuts) {
    this.generator = generator;
    this.kinds = kinds;
    this.cuts = cuts;
  }

  @Override
  public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader<>(context) {
      private final Meter meter = new Meter();
      private long position;
      private long watermarks;

      @Override
      protected boolean step(ReaderOutput<Long> output) {
        if (cuts.isPending(watermarks)) {
          return false;
        }
        if (kinds.contains(generator.kindAt(position))) {
          output.collect(position);
          meter.emitted();
        } else {
          meter.skipped();
        }
        position++;
        if (position % Cuts.EVENTS_PER_WATERMARK == 0) {
          output.emitWatermark(new Watermark(generator.watermarkBefore(position)));
          watermarks++;
        }
        return true;
      }
    };
  }
}
