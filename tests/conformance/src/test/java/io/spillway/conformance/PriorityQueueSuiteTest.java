package io.spillway.conformance;

import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.InternalPriorityQueueTestBase;
import org.junit.jupiter.api.AfterEach;

/** Flink's own tests for priority queues. They take no parameters, so each mode is a subclass. */
abstract class PriorityQueueSuiteTest extends InternalPriorityQueueTestBase {
  private final BackendQueues queues;

  PriorityQueueSuiteTest(String mode) {
    queues = new BackendQueues(mode);
  }

  @AfterEach
  void closeBackends() throws Exception {
    queues.close();
  }

  @Override
  protected InternalPriorityQueue<TestElement> newPriorityQueue(int initialCapacity) {
    return queues
        .factory(LongSerializer.INSTANCE, KEY_GROUP_RANGE, KEY_GROUP_RANGE.getNumberOfKeyGroups())
        .create("queue", TestElementSerializer.INSTANCE);
  }

  @Override
  protected boolean testSetSemanticsAgainstDuplicateElements() {
    return true;
  }

  static class Never extends PriorityQueueSuiteTest {
    Never() {
      super("never");
    }
  }

  static class Always extends PriorityQueueSuiteTest {
    Always() {
      super("always");
    }
  }

  static class Random extends PriorityQueueSuiteTest {
    Random() {
      super("random");
    }
  }
}
