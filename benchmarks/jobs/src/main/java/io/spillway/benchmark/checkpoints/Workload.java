package io.spillway.benchmark.checkpoints;

import io.spillway.jobs.harness.Words;
import java.util.Arrays;
import java.util.Locale;

/** What a job does. It first writes each of its entries once. */
enum Workload {
  /** Then increments counters at random. */
  COUNTERS,
  /** The same, with the counters in one map under one key. */
  MAP,
  /**
   * Then reads all its {@code RowData} values in turn, again and again, and writes one in a
   * hundred.
   */
  ROWS,
  /** The same with POJOs. */
  POJOS,
  /** Then reads and rewrites events of about 300 bytes of JSON at random. */
  EVENTS,

  /** The same with 300 bytes that do not compress. */
  NOISE,

  /** The same with rows of ten columns, in the binary form that SQL keeps in state. */
  ORDERS,

  /** Then increments counters at random, which are in 16 maps. */
  MAPS,

  /** Each entry is a timer at a random time, and is then deleted and set again at random. */
  TIMERS;

  static Workload named(String name) {
    for (Workload workload : values()) {
      if (workload.toString().equals(name)) {
        return workload;
      }
    }
    throw new IllegalArgumentException(
        "No workload is named '" + name + "'. Choose from " + Arrays.toString(values()));
  }

  /** How many steps it takes to change a hundredth of the entries. */
  long stepsPerPercent(int keys) {
    return readsAll() ? keys : keys / 100;
  }

  Step stepAt(long position, int keys) {
    long random = Words.scramble(position);
    long number =
        (position < keys || readsAll()) ? position % keys : ((random >>> 32) * keys) >>> 32;
    Step step = new Step();
    step.word = Words.spell(number, Words.MIN_LETTERS);
    step.key =
        this == MAP ? "" : this == MAPS ? Words.spell(number % 16, Words.MIN_LETTERS) : step.word;
    step.reads = position >= keys;
    step.writes = !step.reads || !readsAll() || Math.floorMod(random, 100) == 0;
    return step;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private boolean readsAll() {
    return this == ROWS || this == POJOS;
  }

  /** One use of one entry. */
  public static final class Step {
    public String key = "";
    public String word = "";
    public boolean reads;
    public boolean writes;
  }
}
