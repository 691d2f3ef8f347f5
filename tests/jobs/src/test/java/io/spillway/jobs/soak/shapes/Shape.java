package io.spillway.jobs.soak.shapes;

import java.io.Serializable;
import java.util.SplittableRandom;
import org.apache.flink.streaming.api.datastream.DataStream;

/** A job whose records are their own positions. It fails on a wrong value. */
abstract class Shape implements Serializable {
  private static final long serialVersionUID = 1L;

  final long records;
  final int maxParallelism;

  Shape(long records, int maxParallelism) {
    this.records = records;
    this.maxParallelism = maxParallelism;
  }

  abstract long keyAt(long position);

  abstract DataStream<Void> process(DataStream<Long> positions);

  /** Comes after the last record. */
  void checkEnd() {}

  static long mix(long number) {
    return new SplittableRandom(number).nextLong() >>> 1;
  }

  /** One of so many keys, each about as often as one over its rank. */
  static long zipf(long position, int keys) {
    return (long) Math.pow(keys + 1, new SplittableRandom(position).nextDouble()) - 1;
  }

  /** Cheaper than an assertion, which would take most of a record's time. */
  static void check(long actual, long expected) {
    if (actual != expected) {
      throw new AssertionError("State has " + actual + " in place of " + expected);
    }
  }
}
