package io.spillway.benchmark.runner;

/**
 * A job that is timed over a fixed input, because its state only grows. It has one slot and a
 * {@link RaceSource}, and calls {@link Race#finish} when the last record has had its effect.
 */
public interface BoundedWorkload extends Workload {
  /** Returns the number of records in the input. */
  long records(Sizes sizes);

  @Override
  default long fillSteps(Sizes sizes) {
    return 0;
  }
}
