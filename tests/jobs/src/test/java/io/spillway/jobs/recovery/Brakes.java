package io.spillway.jobs.recovery;

import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/** Lets a test hold back the job in its JVM. As a function, it is the task after the ledger. */
final class Brakes implements FilterFunction<Void>, CheckpointedFunction {
  /** Makes records queue up in front of the ledger. */
  static volatile boolean onRecords;

  /** Keeps checkpoints from completing, though the ledger does its part of each. */
  static volatile boolean onCheckpoints;

  private static final long serialVersionUID = 1L;

  static void release() {
    onRecords = false;
    onCheckpoints = false;
  }

  static void beforeRecord() throws InterruptedException {
    if (onRecords) {
      Thread.sleep(50);
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
    while (onCheckpoints) {
      Thread.sleep(10);
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {}

  @Override
  public boolean filter(Void nothing) {
    return false;
  }
}
