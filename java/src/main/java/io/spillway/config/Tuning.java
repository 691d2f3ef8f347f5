package io.spillway.config;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** How the tuner moves a ring's size, as {@code tuning::Method} describes. */
@Internal
public final class Tuning implements Serializable {
  public static final Tuning AUTOMATIC = new Tuning(0, 0, false);

  private static final long serialVersionUID = 1L;

  public final int step;
  private final int laps;
  private final boolean roundTrip;

  private Tuning(int laps, int step, boolean roundTrip) {
    this.laps = laps;
    this.step = step;
    this.roundTrip = roundTrip;
  }

  /** Both numbers must be above zero. */
  public static Tuning sweep(int laps, int step, boolean roundTrip) {
    return new Tuning(laps, step, roundTrip);
  }

  public boolean isSweep() {
    return laps > 0;
  }

  /** In the form that Rust reads. */
  public long[] fields() {
    return isSweep() ? new long[] {laps, step, roundTrip ? 1 : 0} : new long[0];
  }
}
