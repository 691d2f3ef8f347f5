package io.spillway.benchmark.checkpoints;

import io.spillway.jobs.harness.EndlessSource;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;

/** Emits a workload's steps as far as the {@link Driver} allows. */
final class DrivenSource extends EndlessSource<Workload.Step> {
  private static final long serialVersionUID = 1L;

  private final Workload workload;
  private final int keys;
  private final long firstPosition;

  DrivenSource(Workload workload, int keys, long firstPosition) {
    this.workload = workload;
    this.keys = keys;
    this.firstPosition = firstPosition;
  }

  @Override
  public SourceReader<Workload.Step, NumberSequenceSplit> createReader(
      SourceReaderContext context) {
    return new Reader<>(context) {
      private long passed;

      @Override
      protected boolean step(ReaderOutput<Workload.Step> output) {
        if (!Driver.admits(passed)) {
          return false;
        }
        Workload.Step step = workload.stepAt(firstPosition + passed, keys);
        if (owns(step.key)) {
          output.collect(step);
        }
        Driver.advanced(subtask, ++passed);
        return true;
      }
    };
  }
}
