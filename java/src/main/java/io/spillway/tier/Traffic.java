package io.spillway.tier;

import io.spillway.hot.HotTable;
import java.util.List;
import java.util.stream.LongStream;

/** What one state, with the parts of its large collections, or one timer queue has done so far. */
final class Traffic {
  final String name;

  /** Its number in the store. */
  final int state;

  final boolean isTimers;

  /** The number of its table of parts, which is the next one, or else its own. */
  int lastState;

  /** Lookups of whole entries count down here. At zero, {@link #nextSampleAfter} is due. */
  int untilSample = 1;

  /** Lookups that are never sampled: those of parts and of timers. */
  long otherLookups;

  long misses;

  /** The misses that went to the store and read no record there. */
  long blindMisses;

  long writtenBytes;
  long readBytes;

  /** What the last complete TTL sweeps of its tables have removed. */
  long expiredBytes;

  private int sampleGap = 1;
  private long lookupsAtSample;

  Traffic(String name, int state, boolean isTimers) {
    this.name = name;
    this.state = state;
    this.lastState = state;
    this.isTimers = isTimers;
  }

  /** How many lookups the sample that is due stands for. */
  int sampleGap() {
    return sampleGap;
  }

  void nextSampleAfter(int lookups) {
    lookupsAtSample += sampleGap;
    sampleGap = lookups;
    untilSample = lookups;
  }

  void writeRow(List<HotTable> hot, LongStream.Builder row) {
    row.add(state).add(lastState);
    row.add(hot.stream().mapToLong(HotTable::bytes).sum());
    row.add(hot.stream().mapToLong(HotTable::size).sum());
    row.add(lookupsAtSample + sampleGap - untilSample + otherLookups);
    row.add(misses).add(blindMisses).add(writtenBytes).add(readBytes);
  }
}
