package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.Gauges;
import io.spillway.jobs.harness.Scratch;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Takes a job through its fill, warm-up and timed phase or, if it is bounded, from its start to its
 * finish. A JVM can do this once.
 */
final class Measurement {
  static final Duration PATIENCE = Duration.ofHours(2);

  private static final long POLL_MILLIS = 10;
  private static final int SLICES_PER_SECOND = 4;
  private static final Map<Figure, String> GAUGES =
      Map.of(
          Figure.HEAP_BYTES,
          "heapBytes",
          Figure.HEAP_ENTRIES,
          "heapEntries",
          Figure.SPILLED_BYTES,
          "spilledBytes",
          Figure.SPILLED_ENTRIES,
          "spilledEntries",
          Figure.MANAGED_MEMORY_BYTES,
          "managedMemoryBytes",
          Figure.INDEX_BYTES,
          "indexBytes",
          Figure.FILE_BYTES,
          "fileBytes",
          Figure.BATCH_SIZE,
          "batchSize");

  private final Plan plan;
  private final Contender contender;
  private final Dials dials = Dials.OF_THIS_JVM;
  private final Map<Figure, Long> figures = new ConcurrentHashMap<>();
  private final AtomicLong checkpoints = new AtomicLong();

  Measurement(Plan plan, Contender contender) {
    this.plan = plan;
    this.contender = contender;
  }

  @SuppressWarnings("try") // The memory is taken for as long as the block lasts.
  Map<Figure, Long> take() throws Exception {
    if (plan.freeMegabytes == 0) {
      runJob();
    } else {
      try (MemoryTaker taker = new MemoryTaker(plan.freeMegabytes)) {
        figures.put(Figure.FREE_MEMORY_BYTES, Machine.availableBytes());
        runJob();
      }
    }
    return figures;
  }

  private void runJob() throws Exception {
    boolean weigh =
        contender.equals(Contender.HASHMAP)
            && plan.scenario.premises.stream().anyMatch(p -> p.contender.equals(contender));
    try (Scratch scratch = new Scratch();
        Cluster cluster = new Cluster(plan, contender, scratch)) {
      long heapBefore = weigh ? liveHeapBytes() : 0;
      long diskBefore = Machine.diskBytes(cluster.workingDirectory());
      Optional<String> checkpoint;
      try (Cluster.Job job = cluster.submit()) {
        Repeater peaks =
            new Repeater(
                "Peaks",
                Duration.ofSeconds(1),
                () -> notePeaks(cluster.workingDirectory(), diskBefore));
        if (plan.scenario.workload instanceof BoundedWorkload) {
          race(job, ((BoundedWorkload) plan.scenario.workload).records(plan.sizes));
        } else {
          runPhases(job);
        }
        peaks.finish();
        // Only now, when no snapshot holds copies and a full collection disturbs nothing.
        if (weigh) {
          figures.put(Figure.LIVE_HEAP_BYTES, liveHeapBytes() - heapBefore);
        }
        checkpoint = plan.scenario.restores ? Optional.of(job.checkpoint()) : Optional.empty();
      }
      if (checkpoint.isPresent()) {
        restore(cluster, checkpoint.get());
      }
    }
  }

  private void runPhases(Cluster.Job job) throws Exception {
    fill(job);
    Optional<Repeater> checkpointer = startCheckpoints(job);
    warmUp(job);
    time(job);
    if (checkpointer.isPresent()) {
      checkpointer.get().finish();
    }
  }

  private void race(Cluster.Job job, long records) throws Exception {
    await(job, "The start", job::isReady);
    Moment start = new Moment();
    Race.start();
    await(job, "The first half", () -> dials.records() >= records / 2 || !Race.isRunning());
    Moment middle = new Moment();
    await(job, "The second half", () -> !Race.isRunning());
    // The dials lack the records since the meter last read its clock.
    note(start, middle, new Moment(records));
  }

  private void restore(Cluster cluster, String checkpoint) throws Exception {
    Moment start = new Moment();
    Race.start();
    try (Cluster.Job job = cluster.restore(checkpoint)) {
      await(job, "The restore", () -> dials.records() > start.records);
      figures.put(Figure.RESTORE_MILLIS, Math.round(1000 * new Moment().secondsSince(start)));
      await(job, "The restored job", () -> !Race.isRunning());
    }
  }

  private static void await(Cluster.Job job, String what, Callable<Boolean> isOver)
      throws Exception {
    long start = System.nanoTime();
    while (!isOver.call()) {
      job.runFor(POLL_MILLIS);
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new TimeoutException(what + " took over " + PATIENCE.toHours() + " hours");
      }
    }
  }

  private void fill(Cluster.Job job) throws Exception {
    Moment start = new Moment();
    long steps = plan.scenario.workload.fillSteps(plan.sizes);
    await(job, "The fill", () -> dials.reached(plan.sizes.slots, Math.max(1, steps)));
    figures.put(Figure.FILL_SECONDS, Math.round(new Moment().secondsSince(start)));
  }

  /** The trial triggers them, so that they fall at the same seconds of every run. */
  private Optional<Repeater> startCheckpoints(Cluster.Job job) {
    if (plan.scenario.checkpointSeconds == 0) {
      return Optional.empty();
    }
    return Optional.of(
        new Repeater(
            "Checkpoints",
            Duration.ofSeconds(plan.scenario.checkpointSeconds),
            () -> {
              job.checkpoint();
              checkpoints.incrementAndGet();
            }));
  }

  private void warmUp(Cluster.Job job) throws Exception {
    Moment start = new Moment();
    job.runFor(plan.warmUpSeconds * 500L);
    dials.adaptTo((double) new Moment().rateSince(start));
    job.runFor(plan.warmUpSeconds * 500L);
  }

  private void time(Cluster.Job job) throws Exception {
    dials.takeRecordNanos();
    dials.takeLongestNanos(System.nanoTime());
    long checkpointsBefore = checkpoints.get();
    Moment[] moments = new Moment[plan.timedSeconds * SLICES_PER_SECOND + 1];
    moments[0] = new Moment();
    for (int slice = 1; slice < moments.length; slice++) {
      job.runFor(1000 / SLICES_PER_SECOND);
      moments[slice] = new Moment();
    }
    note(moments[0], moments[moments.length / 2], moments[moments.length - 1]);
    figures.put(Figure.CHECKPOINTS, checkpoints.get() - checkpointsBefore);
    figures.put(Figure.RATE_DEVIATION, Moment.rateDeviation(moments));
  }

  private void note(Moment start, Moment middle, Moment end) {
    figures.put(Figure.WORST_NANOS, dials.takeLongestNanos(end.nanos));
    figures.put(Figure.P999_NANOS, dials.takeRecordNanos().getValueAtPercentile(99.9));
    figures.put(Figure.RATE, end.rateSince(start));
    figures.put(Figure.FIRST_HALF_RATE, middle.rateSince(start));
    figures.put(Figure.SECOND_HALF_RATE, end.rateSince(middle));
    figures.put(Figure.RECORDS, end.records - start.records);
    figures.put(
        Figure.GC_MILLIS_PER_SECOND,
        Math.round((end.gcMillis - start.gcMillis) / end.secondsSince(start)));
    figures.put(
        Figure.STOLEN_MILLIS_PER_SECOND,
        Math.round((end.stolenMillis - start.stolenMillis) / end.secondsSince(start)));
    figures.put(Figure.MANAGED_MEMORY_READS, end.managedMemoryReads - start.managedMemoryReads);
    figures.put(Figure.FILE_READS, end.fileReads - start.fileReads);
    GAUGES.forEach((figure, gauge) -> figures.put(figure, Gauges.total(gauge)));
  }

  private void notePeaks(Path directory, long diskBefore) throws IOException, InterruptedException {
    figures.merge(Figure.PEAK_MEMORY_BYTES, Machine.anonymousBytesOfThisProcess(), Math::max);
    figures.merge(Figure.PEAK_DISK_BYTES, Machine.diskBytes(directory) - diskBefore, Math::max);
  }

  /**
   * Adds up the objects that survive a full collection. The heap's usage would be up to 5% higher,
   * since G1 leaves the garbage in regions that are nearly all live.
   */
  private static long liveHeapBytes() throws JMException {
    // The histogram skips its collection while native code holds an array, and then counts garbage.
    long least = Long.MAX_VALUE;
    for (int reading = 0; reading < 3; reading++) {
      least = Math.min(least, histogramBytes());
    }
    return least;
  }

  private static long histogramBytes() throws JMException {
    String histogram =
        (String)
            ManagementFactory.getPlatformMBeanServer()
                .invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"),
                    "gcClassHistogram",
                    new Object[] {new String[0]},
                    new String[] {String[].class.getName()});
    // It ends with the total.
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ')).strip());
  }
}
