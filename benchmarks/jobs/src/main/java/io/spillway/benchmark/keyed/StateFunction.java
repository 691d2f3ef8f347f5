package io.spillway.benchmark.keyed;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.jobs.harness.Words;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** What a workload does with the state of a record's key. */
@SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
abstract class StateFunction extends KeyedProcessFunction<String, Access, Void> {
  private static final long serialVersionUID = 1L;

  final int keys;
  transient Checksum checksum;

  StateFunction(int keys) {
    this.keys = keys;
  }

  abstract void declare(RuntimeContext context);

  /** Gives a new key its state. It reads nothing, which saves disk backends most of their fill. */
  abstract void fill(Access access, TimerService timers) throws Exception;

  /** Does the measured work, and adds what it reads to the checksum. */
  abstract void access(Access access, TimerService timers) throws Exception;

  int keyLetters() {
    return Words.MIN_LETTERS;
  }

  boolean usesEventTime() {
    return false;
  }

  @Override
  public final void open(OpenContext context) {
    checksum = new Checksum("slot-" + getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    declare(getRuntimeContext());
  }

  @Override
  public final void processElement(Access access, Context context, Collector<Void> out)
      throws Exception {
    if (access.step < keys) {
      fill(access, context.timerService());
    } else {
      access(access, context.timerService());
    }
  }
}
