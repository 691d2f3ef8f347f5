package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Gauges;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The counts that only grow during a trial, at one time. */
final class Moment {
  final long nanos = System.nanoTime();
  final long records;
  final long gcMillis =
      ManagementFactory.getGarbageCollectorMXBeans().stream()
          // ZGC's and Shenandoah's cycles run beside the job.
          .filter(bean -> !bean.getName().endsWith("Cycles"))
          .mapToLong(GarbageCollectorMXBean::getCollectionTime)
          .sum();
  final long managedMemoryReads = Gauges.total("managedMemoryReads");
  final long fileReads = Gauges.total("fileReads");
  final long stolenMillis;

  Moment() throws IOException {
    this(Dials.OF_THIS_JVM.records());
  }

  Moment(long records) throws IOException {
    this.records = records;
    stolenMillis = Machine.stolenMillis();
  }

  double secondsSince(Moment earlier) {
    return (nanos - earlier.nanos) / 1e9;
  }

  long rateSince(Moment earlier) {
    return Math.round((records - earlier.records) / secondsSince(earlier));
  }

  /** The sample standard deviation of the rates between each moment and the next. */
  static long rateDeviation(Moment... moments) {
    double[] rates =
        IntStream.range(1, moments.length)
            .mapToDouble(at -> (double) moments[at].rateSince(moments[at - 1]))
            .toArray();
    double mean = DoubleStream.of(rates).average().orElseThrow();
    double squares = DoubleStream.of(rates).map(rate -> (rate - mean) * (rate - mean)).sum();
    return Math.round(Math.sqrt(squares / (rates.length - 1)));
  }
}
