package io.spillway.table;

import org.apache.flink.annotation.Internal;

/** What one state or one timer queue has done so far. */
@Internal
public final class AccessCounters {
  public final String name;

  /** Its number in the store. */
  public final int state;

  /** The number of its table of parts, or else its own. */
  public final int lastState;

  public final boolean isTimers;

  /** The lookups of timers, which are never sampled. */
  public long otherLookups;

  public long misses;

  /** The misses that went to the store and read no record there. */
  public long blindMisses;

  public long writtenBytes;
  public long readBytes;

  /** What the last complete TTL sweep has removed. */
  public long expiredBytes;

  /** Lookups of entries count down here. At zero, {@link #nextSampleAfter} is due. */
  int untilSample = 1;

  private int sampleGap = 1;
  private long lookupsAtSample;
  private long lookupsAtPlan;

  public AccessCounters(String name, int state, int lastState, boolean isTimers) {
    this.name = name;
    this.state = state;
    this.lastState = lastState;
    this.isTimers = isTimers;
  }

  public long lookups() {
    return lookupsAtSample + sampleGap - untilSample + otherLookups;
  }

  /** The lookups since the last call. */
  public long takeUnplanned() {
    long taken = lookups() - lookupsAtPlan;
    lookupsAtPlan += taken;
    return taken;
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
}
