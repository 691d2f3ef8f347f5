package io.spillway.jmh;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;

/** A state, which unlike a timer queue is read one key at a time. */
abstract class KeyedSubject implements Subject {
  /** The elements of a list or a map after the fill. */
  static final int COLLECTION_SIZE = 8;

  final Subtask task;

  KeyedSubject(Subtask task) {
    this.task = task;
  }

  /** Adds a TTL with Flink's default cleanup, so long that nothing expires in a run. */
  static <D extends StateDescriptor<?, ?>> D expiring(D descriptor) {
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofHours(1)).build());
    return descriptor;
  }

  /** Adds one number for each of the current key's elements. */
  abstract void readInto(List<Long> contents) throws Exception;

  @Override
  public final List<Long> contents(long endKey) throws Exception {
    List<Long> contents = new ArrayList<>();
    for (long key = 0; key < endKey; key++) {
      task.visit(key, 0);
      readInto(contents);
    }
    return contents;
  }
}
