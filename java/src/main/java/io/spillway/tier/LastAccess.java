package io.spillway.tier;

import org.apache.flink.annotation.Internal;

/** What a table has learnt of the entry of its last call. The next call replaces it. */
@Internal
public final class LastAccess {
  long bytes;
  boolean wasRead;
  boolean recalled;
  boolean staysCold;

  /**
   * The heap that the entry takes. Zero after a read that no change may follow, and for a packed
   * collection.
   */
  public long bytes() {
    return bytes;
  }

  /** Whether the call read it from the store, so that nobody else has the value itself. */
  public boolean wasRead() {
    return wasRead;
  }

  /** Whether the job may hold any of its objects. */
  public boolean mayBeHeld() {
    return !wasRead || recalled;
  }

  /** Whether it goes back to the store soon. */
  public boolean staysCold() {
    return staysCold;
  }

  void reset() {
    bytes = 0;
    wasRead = false;
    recalled = false;
    staysCold = false;
  }
}
