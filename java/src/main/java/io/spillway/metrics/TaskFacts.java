package io.spillway.metrics;

import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;

/** What advice needs to know of a task's surroundings, and only Flink can tell. */
@Internal
public final class TaskFacts {
  private final TaskIOMetricGroup waits;

  /** In the order of Rust's {@code insight::TaskManager}. */
  private final long[] taskManager;

  /** {@code stateFraction} is the share of managed memory that goes to state. */
  public TaskFacts(Environment environment, double stateFraction) {
    Configuration config = environment.getTaskManagerInfo().getConfiguration();
    long slots = config.get(TaskManagerOptions.NUM_TASK_SLOTS);
    // A cluster in one JVM has made-up settings for the heap, so the JVM is asked too.
    long taskHeapBytes = Runtime.getRuntime().maxMemory();
    taskHeapBytes =
        Math.min(
            taskHeapBytes,
            config
                .getOptional(TaskManagerOptions.TASK_HEAP_MEMORY)
                .map(MemorySize::getBytes)
                .orElse(taskHeapBytes));
    waits = environment.getMetricGroup().getIOMetricGroup();
    taskManager =
        new long[] {
          taskHeapBytes,
          environment.getMemoryManager().getMemorySize() * slots,
          stateFraction > 0 ? Math.round(100 * stateFraction) : 100,
          config.get(TaskManagerOptions.JVM_OVERHEAD_MIN).getBytes(),
          slots,
          environment.getTaskInfo().getNumberOfParallelSubtasks()
        };
  }

  /** The task's milliseconds of waiting so far, and then the TaskManager's sizes. */
  LongStream row() {
    long waitingMs =
        waits.getIdleTimeMsPerSecond().getAccumulatedCount()
            + waits.getAccumulatedBackPressuredTimeMs();
    return LongStream.concat(LongStream.of(waitingMs), LongStream.of(taskManager));
  }
}
