package io.spillway.jobs.harness;

import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/**
 * Lets all records pass, and fails the task's first attempt once a checkpoint has a given number of
 * them. It serves on a real cluster, where no program can reach the {@link Gate}.
 *
 * @param <T> the type of the records
 */
public final class FailOnce<T> extends RichFilterFunction<T>
    implements CheckpointedFunction, CheckpointListener {
  private static final long serialVersionUID = 1L;

  private final long checkpointedRecords;
  private long records;
  private long awaitedCheckpoint = Long.MAX_VALUE;
  private boolean isFirstAttempt;
  private boolean isDue;

  /** Fails after the first checkpoint that has at least {@code checkpointedRecords}. */
  public FailOnce(long checkpointedRecords) {
    this.checkpointedRecords = checkpointedRecords;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {
    isFirstAttempt = getRuntimeContext().getTaskInfo().getAttemptNumber() == 0;
  }

  @Override
  public boolean filter(T record) throws InterruptedException {
    if (isDue) {
      throw new IllegalStateException("Failing on purpose at record " + records);
    }
    if (++records > checkpointedRecords && isFirstAttempt) {
      // Slowly, so that the input does not end before the checkpoint does.
      Thread.sleep(1);
    }
    return true;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) {
    if (isFirstAttempt && records >= checkpointedRecords) {
      awaitedCheckpoint = Math.min(awaitedCheckpoint, context.getCheckpointId());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    isDue |= checkpointId >= awaitedCheckpoint;
  }
}
