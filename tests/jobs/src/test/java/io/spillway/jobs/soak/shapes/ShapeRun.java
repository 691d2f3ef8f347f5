package io.spillway.jobs.soak.shapes;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Gauges;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * Runs one shape in this JVM with default options: to its end, or a draw for some seconds with
 * checkpoints.
 */
final class ShapeRun {
  static final Backend BACKEND = Backend.named(System.getProperty("backend", "spillway"));

  private static final int MANAGED_MEGABYTES = 256;
  private static final long POLL_MILLIS = 100;
  private static final double STRETCH_SECONDS = 10;

  /** Data that is not state. */
  private static final List<byte[]> BALLAST = new ArrayList<>();

  private ShapeRun() {}

  public static void main(String[] args) throws Exception {
    Long seed = Long.getLong("draw");
    Shape shape =
        seed != null
            ? new Draw(seed).shape()
            : Cases.valueOf(System.getProperty("case")).shape.get();
    double limit = seed != null ? Integer.getInteger("seconds") : Double.MAX_VALUE;
    Map<String, String> settings = new HashMap<>(Map.of("heartbeat.timeout", "10 min"));
    if (seed != null) {
      settings.put("execution.checkpointing.interval", "4 s");
      settings.put("execution.checkpointing.min-pause", "4 s");
      settings.put("execution.checkpointing.incremental", String.valueOf(seed % 2 == 0));
    }
    try (EmbeddedJob job =
        EmbeddedJob.start(BACKEND, MANAGED_MEGABYTES, settings, env -> define(env, shape))) {
      job.runTo(1, Fork.PATIENCE);
      for (int piece = 0; piece < Integer.getInteger("ballast", 0) * 128; piece++) {
        BALLAST.add(new byte[8 << 10]);
      }
      List<Reading> readings = new ArrayList<>(List.of(job.read()));
      job.gate().allow(shape.records);
      Reading last = readings.get(0);
      while (last.records < shape.records && seconds(readings.get(0), last) < limit) {
        Thread.sleep(POLL_MILLIS);
        last = job.read();
        readings.add(last);
      }
      System.out.printf(
          Locale.ROOT,
          "%srate=%.0f slowest=%.0f first=%.0f spilledMb=%d budgetMb=%d%n",
          Sizes.RESULT,
          rate(readings.get(0), last),
          slowestStretch(readings),
          rate(readings.get(0), readings.get(Math.min(readings.size() - 1, 20))),
          Gauges.total("spilledBytes") >> 20,
          Gauges.total("heapBudgetBytes") >> 20);
      if (seed == null) {
        job.finish();
        shape.checkEnd();
      }
    }
  }

  private static void define(StreamExecutionEnvironment env, Shape shape) {
    env.setParallelism(1).setMaxParallelism(shape.maxParallelism);
    env.getConfig().enableObjectReuse();
    DataStream<Long> positions =
        env.fromSource(
            new GatedSource<Long>(shape.records, position -> position),
            WatermarkStrategy.noWatermarks(),
            "Positions",
            Types.LONG);
    shape.process(positions).sinkTo(new DiscardingSink<>());
  }

  private static double slowestStretch(List<Reading> readings) {
    double slowest = rate(readings.get(0), readings.get(readings.size() - 1));
    for (int from = 0, to = 0; to < readings.size(); to++) {
      for (; seconds(readings.get(from), readings.get(to)) >= STRETCH_SECONDS; from++) {
        slowest = Math.min(slowest, rate(readings.get(from), readings.get(to)));
      }
    }
    return slowest;
  }

  private static double rate(Reading from, Reading to) {
    return (to.records - from.records) / seconds(from, to);
  }

  private static double seconds(Reading from, Reading to) {
    return (to.nanos - from.nanos) / 1e9;
  }
}
