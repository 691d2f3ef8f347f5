package io.spillway.async;

/** A state call or a callback that a paused record has yet to run. */
interface Step {
  void run();

  /** Takes the next round of prefetching. True if the step has no read left to start. */
  default boolean prefetch() {
    return true;
  }
}
