package io.spillway.benchmark.advice;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Gauges;
import io.spillway.jobs.harness.Scratch;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Runs one starved job in this JVM, and writes down its speed and its busiest subtask's advice. */
final class StarvedJob {
  static final List<String> GAUGES =
      List.of("bottleneck", "advice", "advisedSpeedUp", "busiestStates");

  private StarvedJob() {}

  /** Takes the shortage, the seconds to run after the fill, the result's file, and settings. */
  public static void main(String[] args) throws Exception {
    Shortage shortage = Shortage.valueOf(args[0]);
    long millis = 1000 * Long.parseLong(args[1]);
    try (Scratch scratch = new Scratch()) {
      Configuration config = EmbeddedJob.defaults(scratch.root());
      config.setString("state.backend.type", "spillway");
      config.setString("heartbeat.timeout", "10 min");
      new Arguments(List.of(), Arrays.copyOfRange(args, 3, args.length))
          .flinkSettings()
          .forEach(config::setString);
      JobClient job = start(shortage, config);
      while (Work.RECORDS.sum() < shortage.keys) {
        if (job.getJobExecutionResult().isDone()) {
          job.getJobExecutionResult().get();
        }
        Thread.sleep(100);
      }
      Thread.sleep(millis * 2 / 3);
      long records = Work.RECORDS.sum();
      long startNanos = System.nanoTime();
      Thread.sleep(millis / 3);
      Properties result = new Properties();
      result.setProperty(
          "rate",
          Double.toString(1e9 * (Work.RECORDS.sum() - records) / (System.nanoTime() - startNanos)));
      List<Object> accesses = Gauges.values("accessesPerSecond");
      int busiest =
          accesses.indexOf(Collections.max(accesses, Comparator.comparing(each -> (Double) each)));
      GAUGES.forEach(name -> result.setProperty(name, Gauges.values(name).get(busiest).toString()));
      try (Writer out = Files.newBufferedWriter(Path.of(args[2]))) {
        result.store(out, null);
      }
      job.cancel()
          .thenCompose(cancelled -> job.getJobExecutionResult())
          .exceptionally(ended -> null)
          .get();
    }
    System.exit(0);
  }

  private static JobClient start(Shortage shortage, Configuration config) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(1, config);
    DataStream<Long> positions = env.fromSequence(0, Long.MAX_VALUE - 1);
    KeySelector<Long, Long> keys = position -> keyAt(position, shortage);
    boolean isShuffled = shortage == Shortage.HOT_KEY;
    (isShuffled
            ? positions.keyBy(keys, Types.LONG)
            : DataStreamUtils.reinterpretAsKeyedStream(positions, keys, Types.LONG))
        .process(new Work(shortage), Types.VOID)
        .setParallelism(isShuffled ? 2 : 1)
        .name("Work")
        .sinkTo(new DiscardingSink<>())
        .setParallelism(isShuffled ? 2 : 1);
    return env.executeAsync();
  }

  private static long keyAt(long position, Shortage shortage) {
    if (position < shortage.keys) {
      return position;
    }
    return shortage == Shortage.HOT_KEY && position % 3 != 0
        ? 0
        : new SplittableRandom(position).nextInt(shortage.keys);
  }
}
