package io.spillway.jobs.harness;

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
 * A source that keeps no state, and whose subtasks each make their own records.
 *
 * @param <T> the type of the records
 */
public abstract class EndlessSource<T>
    implements Source<T, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  /** The maximum parallelism that a job with this source must have. */
  public static final int KEY_GROUPS = 128;

  private static final long serialVersionUID = 1L;
  private static final long IDLE_MILLIS = 2;

  /** Only for its enumerator, whose splits are never asked for. */
  private final NumberSequenceSource unused = new NumberSequenceSource(0, 1);

  /** Creates the source. */
  protected EndlessSource() {}

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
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

  /**
   * One subtask. If it emits only the keys that it owns, the job needs no shuffle.
   *
   * @param <T> the type of the records
   */
  protected abstract static class Reader<T> implements SourceReader<T, NumberSequenceSplit> {
    protected final int subtask;
    private final int subtasks;

    /** Creates the subtask's reader. */
    protected Reader(SourceReaderContext context) {
      subtask = context.getIndexOfSubtask();
      subtasks = context.currentParallelism();
    }

    /** Takes one step, or returns false if there is none to take now. */
    protected abstract boolean step(ReaderOutput<T> output);

    /** Whether Flink would send the key to this subtask. */
    protected final boolean owns(Object key) {
      return subtasks == 1
          || KeyGroupRangeAssignment.assignKeyToParallelOperator(key, KEY_GROUPS, subtasks)
              == subtask;
    }

    @Override
    public final InputStatus pollNext(ReaderOutput<T> output) {
      return step(output) ? InputStatus.MORE_AVAILABLE : InputStatus.NOTHING_AVAILABLE;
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
