package io.spillway.benchmark.runner;

import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A job that does not end by itself, with the same input in every run. Its sources count their
 * progress on a {@link Meter} each, as {@link MeteredSource} does. Once the fill is over, it adds
 * what it reads or computes to one or more {@link Checksum}s.
 */
public interface Workload {
  /** Adds the job to {@code env}, whose parallelism is already the number of slots. */
  void define(StreamExecutionEnvironment env, Sizes sizes);

  /** Returns how many steps every source subtask must take until state has its full size. */
  long fillSteps(Sizes sizes);
}
