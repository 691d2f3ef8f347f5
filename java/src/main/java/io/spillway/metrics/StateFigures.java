package io.spillway.metrics;

import io.spillway.table.AccessCounters;
import java.nio.LongBuffer;

/** One state or timer queue, as a survey found it. */
final class StateFigures {
  final String name;
  final boolean isTimers;
  final long expiredBytes;
  final Ranking hottest;
  final Ranking largest;
  final long heapBytes;
  final long heapEntries;
  final long spilledBytes;
  final long spilledEntries;
  final Rates rates;

  /** Takes its row from {@code fields}. */
  StateFigures(AccessCounters state, Ranking hottest, Ranking largest, LongBuffer fields) {
    name = state.name;
    isTimers = state.isTimers;
    expiredBytes = state.expiredBytes;
    this.hottest = hottest;
    this.largest = largest;
    heapBytes = fields.get();
    heapEntries = fields.get();
    spilledBytes = fields.get();
    spilledEntries = fields.get();
    rates = new Rates(fields);
  }
}
