package io.spillway.metrics;

import java.nio.LongBuffer;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** One backend's states and rates, and what follows from them, at one moment. */
@Internal
public final class Survey {
  final List<StateFigures> states;
  final Rates rates;
  final long extraHeapBytesFor90;
  final long extraHeapBytesFor97;
  final long extraHeapBytesForAll;

  /** Negative if no room is running out. */
  final long secondsUntilFull;

  /** {@code fields} has what follows the rows of the states. */
  public Survey(List<StateFigures> states, LongBuffer fields) {
    this.states = List.copyOf(states);
    rates = new Rates(fields);
    extraHeapBytesFor90 = fields.get();
    extraHeapBytesFor97 = fields.get();
    extraHeapBytesForAll = fields.get();
    long seconds = fields.get();
    secondsUntilFull = seconds == Long.MAX_VALUE ? -1 : seconds;
  }
}
