package io.spillway.jobs.checkpoints;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * Emits accesses as far as the {@link Driver} allows. Each subtask emits only the keys that it
 * owns, so that the job needs no shuffle at any parallelism. It keeps no state.
 */
final class DrivenSource
    implements Source<Workload.Step, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  static final int KEY_GROUPS = 128;
  private static final long serialVersionUID = 1L;
  private static final long IDLE_MILLIS = 2;

  private final Workload workload;
  private final int keys;
  private final long firstPosition;

  /** Only for its enumerator, whose splits are never asked for. */
  private final NumberSequenceSource unused = new NumberSequenceSource(0, 1);

  DrivenSource(Workload workload, int keys, long firstPosition) {
    this.workload = workload;
    this.keys = keys;
    this.firstPosition = firstPosition;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Workload.Step, NumberSequenceSplit> createReader(
      SourceReaderContext context) {
    return new Reader(context.getIndexOfSubtask(), context.currentParallelism());
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context) {
    return unused.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> splits) {
    return unused.restoreEnumerator(context, splits);
  }

  @Override
  public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
    return unused.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
      getEnumeratorCheckpointSerializer() {
    return unused.getEnumeratorCheckpointSerializer();
  }

  private final class Reader implements SourceReader<Workload.Step, NumberSequenceSplit> {
    private final int subtask;
    private final int subtasks;
    private long passed;

    Reader(int subtask, int subtasks) {
      this.subtask = subtask;
      this.subtasks = subtasks;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Workload.Step> output) {
      if (!Driver.admits(passed)) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      Workload.Step step = workload.stepAt(firstPosition + passed, keys);
      if (subtasks == 1
          || KeyGroupRangeAssignment.assignKeyToParallelOperator(step.key, KEY_GROUPS, subtasks)
              == subtask) {
        output.collect(step);
      }
      Driver.advanced(subtask, ++passed);
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return CompletableFuture.runAsync(
          () -> {},
          CompletableFuture.delayedExecutor(IDLE_MILLIS, TimeUnit.MILLISECONDS, Runnable::run));
    }

    @Override
    public void start() {}

    @Override
    public void addSplits(List<NumberSequenceSplit> splits) {}

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpointId) {
      return List.of();
    }

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
