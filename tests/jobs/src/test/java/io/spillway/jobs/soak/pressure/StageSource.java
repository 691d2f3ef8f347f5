package io.spillway.jobs.soak.pressure;

import io.spillway.jobs.harness.EndlessSource;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;

/** Emits the keys of the current {@link Stage}, and notes when one follows another late. */
final class StageSource extends EndlessSource<Long> {
  /** The stage of the record that is on its way down this thread's chain. */
  static final ThreadLocal<Stage> STAGE = new ThreadLocal<>();

  private static final long serialVersionUID = 1L;

  private final int firstSource;

  StageSource(int firstSource) {
    this.firstSource = firstSource;
  }

  @Override
  public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader<>(context) {
      private Stage stage;
      private long passed;
      private long lastNanos;

      @Override
      protected boolean step(ReaderOutput<Long> output) {
        if (stage != Stage.current) {
          stage = Stage.current;
          STAGE.set(stage);
          passed = 0;
        }
        if (passed == stage.end()) {
          lastNanos = 0;
          return false;
        }
        Long key = stage.keyAt.applyAsLong(passed);
        if (owns(key)) {
          output.collect(key);
          long nanos = System.nanoTime();
          if (lastNanos != 0) {
            Vitals.recordFollowed(lastNanos, nanos);
          }
          lastNanos = nanos;
        }
        stage.advance(firstSource + subtask, ++passed);
        return true;
      }
    };
  }
}
