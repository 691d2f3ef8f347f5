package io.spillway.jobs.scale;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** A scenario's job, inside the small JVM. It times the steps that it is taken through. */
final class ScaleJob implements AutoCloseable {
  private static final int MANAGED_MEGABYTES = 32;

  /** For steps whose time grows with the size. {@link Scale} ends a run that hangs before this. */
  private static final Duration STEP_PATIENCE = Duration.ofDays(1);

  private static final Duration GAUGE_PATIENCE = Duration.ofMinutes(2);

  private final EmbeddedJob job;
  private final StringJoiner timings = new StringJoiner(", ");
  private long stepStartNanos;
  private long peakFileBytes;

  /** Starts a job that may restart once. */
  ScaleJob(Map<String, String> ownSettings, Consumer<StreamExecutionEnvironment> pipeline)
      throws Exception {
    Map<String, String> settings = new HashMap<>(ownSettings);
    // The scenario takes the checkpoints, so it knows what each one holds.
    settings.put("execution.checkpointing.interval", "10000 d");
    settings.put("execution.checkpointing.min-pause", "100 d");
    settings.put("execution.checkpointing.timeout", "1 d");
    settings.put("restart-strategy.type", "fixed-delay");
    settings.put("restart-strategy.fixed-delay.attempts", "1");
    settings.put("restart-strategy.fixed-delay.delay", "100 ms");
    settings.put("parallelism.default", "1");
    job = EmbeddedJob.start(Backend.SPILLWAY, MANAGED_MEGABYTES, settings, pipeline);
    watch("the task to start", STEP_PATIENCE, reading -> !job.gate().starts().isEmpty());
    stepStartNanos = System.nanoTime();
  }

  /** A pipeline that hands a function the positions from zero up to {@code length}. */
  static Consumer<StreamExecutionEnvironment> positions(
      long length, KeySelector<Long, Long> keyOf, KeyedProcessFunction<Long, Long, Void> function) {
    GatedSource<Long> source = new GatedSource<>(length, position -> position);
    return env ->
        DataStreamUtils.reinterpretAsKeyedStream(
                env.fromSource(source, WatermarkStrategy.noWatermarks(), "Positions", Types.LONG),
                keyOf,
                Types.LONG)
            .process(function, Types.VOID)
            .sinkTo(new DiscardingSink<>());
  }

  /** Processes the records before {@code end}. */
  Reading runTo(String step, long end) throws Exception {
    job.gate().allow(end);
    Reading reading = watch("record " + end, STEP_PATIENCE, now -> now.records >= end);
    ended(step);
    return reading;
  }

  /**
   * Takes a checkpoint here, fails at {@code failure}, and gets there again from the checkpoint.
   */
  void checkpointAndFailAt(long failure) throws Exception {
    long position = job.gate().position();
    assertThat(job.gate().starts()).as("attempts before the planned failure").hasSize(1);
    job.checkpoint().get();
    ended("checkpoint");
    job.gate().failAt(failure);
    watch("a restart", STEP_PATIENCE, reading -> job.gate().starts().size() > 1);
    assertThat(job.gate().starts()).containsExactly(0L, position);
    runTo("failover", failure);
  }

  /** Leaves the task idle until its gauges meet a condition. This counts towards no step. */
  Reading await(String what, Predicate<Reading> condition) throws Exception {
    Reading reading = watch(what, GAUGE_PATIENCE, condition);
    stepStartNanos = System.nanoTime();
    return reading;
  }

  /** Leaves the task idle for a while, and returns the first reading after that. */
  Reading idleFor(Duration time) throws Exception {
    long endNanos = System.nanoTime() + time.toNanos();
    Reading reading = watch("time to pass", STEP_PATIENCE, now -> now.nanos >= endNanos);
    ended("idle");
    return reading;
  }

  /** Waits for the store to report as much of {@code stateBytes} as the heap cannot hold. */
  void awaitSpilled(long stateBytes) throws Exception {
    long beyondHeapBytes = stateBytes - Runtime.getRuntime().maxMemory();
    await(beyondHeapBytes + " spilled bytes", reading -> reading.spilledBytes >= beyondHeapBytes);
  }

  /** Waits for the store to report no more than a hundredth of {@code stateBytes}. */
  Reading awaitEmptied(long stateBytes) throws Exception {
    return await("the store to empty", reading -> reading.spilledBytes <= stateBytes / 100);
  }

  long peakFileBytes() {
    return peakFileBytes;
  }

  /** Runs the job to its end, and fails if it has restarted more often than planned. */
  void finish(String step, int plannedRestarts) throws Exception {
    job.finish();
    assertThat(job.gate().starts()).as("attempts").hasSize(1 + plannedRestarts);
    ended(step);
  }

  /** Prints the scenario's result line. */
  void report(String format, Object... figures) {
    System.out.printf(
        "%s%s. Heap %d MB, files up to %d MB; %s.%n",
        Sizes.RESULT,
        String.format(Locale.ROOT, format, figures),
        Reading.megabytes(Runtime.getRuntime().maxMemory()),
        Reading.megabytes(peakFileBytes),
        timings);
  }

  private Reading watch(String what, Duration patience, Predicate<Reading> condition)
      throws Exception {
    return job.await(
        what,
        patience,
        reading -> {
          peakFileBytes = Math.max(peakFileBytes, reading.fileBytes);
          return condition.test(reading);
        });
  }

  private void ended(String step) {
    long now = System.nanoTime();
    timings.add(String.format(Locale.ROOT, "%s %.1f s", step, (now - stepStartNanos) / 1e9));
    stepStartNanos = now;
  }

  @Override
  public void close() throws IOException {
    job.close();
  }
}
