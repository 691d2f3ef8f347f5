package io.spillway.batch;

import org.apache.flink.annotation.Internal;

/** Decides how much of the ring the next lap leaves unused. */
@Internal
@FunctionalInterface
public interface Sizer extends AutoCloseable {
  int newReserve(Lap ended);

  @Override
  default void close() {}
}
