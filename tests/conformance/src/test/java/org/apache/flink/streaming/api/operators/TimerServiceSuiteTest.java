package org.apache.flink.streaming.api.operators;

import io.spillway.conformance.BackendQueues;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.PriorityQueueSetFactory;
import org.junit.jupiter.api.AfterEach;

/**
 * Flink's own tests for the timer service, on the backend's queues. The base class is visible only
 * in this package. It has parameters already, so each mode is a subclass.
 */
abstract class TimerServiceSuiteTest extends InternalTimerServiceImplTest {
  private final BackendQueues queues;

  TimerServiceSuiteTest(String mode, int firstGroup, int lastGroup, int maxParallelism) {
    // One of the suite's ranges ends past the last key group, which Flink refuses for any backend.
    super(firstGroup, Math.min(lastGroup, maxParallelism - 1), maxParallelism);
    queues = new BackendQueues(mode);
  }

  @AfterEach
  void closeBackends() throws Exception {
    queues.close();
  }

  @Override
  protected PriorityQueueSetFactory createQueueFactory(KeyGroupRange range, int maxParallelism) {
    return queues.factory(IntSerializer.INSTANCE, range, maxParallelism);
  }

  static class Never extends TimerServiceSuiteTest {
    Never(int firstGroup, int lastGroup, int maxParallelism) {
      super("never", firstGroup, lastGroup, maxParallelism);
    }
  }

  static class Always extends TimerServiceSuiteTest {
    Always(int firstGroup, int lastGroup, int maxParallelism) {
      super("always", firstGroup, lastGroup, maxParallelism);
    }
  }

  static class Random extends TimerServiceSuiteTest {
    Random(int firstGroup, int lastGroup, int maxParallelism) {
      super("random", firstGroup, lastGroup, maxParallelism);
    }
  }
}
