package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Stops one backend for good after a failure. Any state call may move entries or take several
 * steps, so one that fails may be half done, and a job that catches the exception must neither see
 * that nor checkpoint it.
 *
 * <p>The task thread sees its own failures at once, and others' when it next takes their lock.
 */
@Internal
public final class Poison {
  private @Nullable Throwable firstFailure;

  /** Returns the failure, for the caller to throw. */
  public <T extends Throwable> T set(T failure) {
    if (firstFailure == null) {
      firstFailure = failure;
    }
    return failure;
  }

  public void check() {
    if (firstFailure != null) {
      throw new StoreException(
          "Spillway refuses work after an earlier failure, which may have left a change half done."
              + " Let the task fail, so that it restarts from its last checkpoint.",
          firstFailure);
    }
  }
}
