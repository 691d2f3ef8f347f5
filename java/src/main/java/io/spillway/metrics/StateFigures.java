package io.spillway.metrics;

import java.nio.LongBuffer;
import org.apache.flink.annotation.Internal;

/** One state or timer queue, as a survey found it. */
@Internal
public final class StateFigures {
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
  public StateFigures(
      String name,
      boolean isTimers,
      long expiredBytes,
      byte[] hottest,
      byte[] largest,
      LongBuffer fields) {
    this.name = name;
    this.isTimers = isTimers;
    this.expiredBytes = expiredBytes;
    this.hottest = new Ranking(name, hottest);
    this.largest = new Ranking(name, largest);
    heapBytes = fields.get();
    heapEntries = fields.get();
    spilledBytes = fields.get();
    spilledEntries = fields.get();
    rates = new Rates(fields);
  }
}
