package io.spillway.tier;

import org.apache.flink.annotation.Internal;

/** What a {@link StateTable} is for. */
@Internal
public enum TableRole {
  /** A state whose keys are the job's own objects. */
  SHARED,
  /** A state whose keys are copied. */
  COPIED,
  /**
   * The parts of a state's large collections. Using them moves no state, and they are watched apart
   * from the rest, so that a walk over them ages nothing else.
   */
  PARTS
}
