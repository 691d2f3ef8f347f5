package io.spillway.retention;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A value of the store's for as long as it is on the heap, and what may have become of it there.
 */
@Internal
public class HeldValue {
  /** Null if there is none, or it has been deleted. */
  public @Nullable Object value;

  /** The value may differ from the store's. */
  public boolean dirty;

  /** Whether the job may have been handed the value itself, as opposed to elements of it. */
  public boolean exposed;

  /** Whether the job may hold the value's objects, although it has not been handed them again. */
  public boolean recalled;

  /** The value's bytes as they were read, if they are kept and nothing has been written since. */
  public byte @Nullable [] readBytes;

  /** The heap that it is counted as taking. */
  public long bytes;
}
