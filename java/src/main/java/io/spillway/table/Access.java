package io.spillway.table;

import org.apache.flink.annotation.Internal;

/** What a read of an entry is for. */
@Internal
public enum Access {
  /** Nothing will change the value. */
  READ,

  /** The job gets hold of the value, and may change it without saying so. */
  EXPOSE,
  /** The caller changes the value. */
  WRITE
}
