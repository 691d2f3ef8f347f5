package io.spillway.jobs.wordcount;

import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.FailOnce;
import io.spillway.jobs.harness.GatedSource;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** A word count that follows a {@link Script} and checks every count that it reads. */
public final class WordCount {
  private WordCount() {}

  /** Runs the job under {@code flink run}, on whichever backend the cluster is set to. */
  public static void main(String[] args) throws Exception {
    Arguments arguments =
        new Arguments(List.of("words", "letters", "update-passes", "fail-after"), args);
    Script script = script(arguments);
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    DataStream<Tuple2<String, Long>> words = words(env, script);
    OptionalInt failAfter = arguments.positive("fail-after");
    count(
        failAfter.isPresent() ? words.filter(new FailOnce<>(failAfter.getAsInt())) : words, script);
    confirm(script, env.execute("Word count"));
  }

  /** Starts the job in this JVM, with its gate closed. */
  public static EmbeddedJob embed(
      Script script, Backend backend, int managedMegabytes, Map<String, String> settings)
      throws Exception {
    return EmbeddedJob.start(
        backend, managedMegabytes, settings, env -> count(words(env, script), script));
  }

  /** Says that the counts were exact, or throws if the job ended without checking them all. */
  public static void confirm(Script script, JobExecutionResult result) {
    Long checked = result.getAccumulatorResult(CheckingCounter.CHECKED);
    if (checked == null || checked != script.length()) {
      throw new IllegalStateException("Checked " + checked + " records of " + script.length());
    }
    System.out.printf("All counts were exact: %d reads of %d words.%n", checked, script.words());
  }

  /** By default, words so long that they take over three times 256 MB even when serialized. */
  static Script script(Arguments arguments) {
    return new Script(
        arguments.positive("words").orElse(4_200_000),
        arguments.positive("letters").orElse(200),
        arguments.positive("update-passes").orElse(1));
  }

  private static DataStream<Tuple2<String, Long>> words(
      StreamExecutionEnvironment env, Script script) {
    env.setParallelism(1);
    return env.fromSource(
            new GatedSource<Tuple2<String, Long>>(
                script.length(), position -> Tuple2.of(script.wordAt(position), position)),
            WatermarkStrategy.noWatermarks(),
            "Words",
            Types.TUPLE(Types.STRING, Types.LONG))
        .uid("words");
  }

  private static void count(DataStream<Tuple2<String, Long>> words, Script script) {
    DataStreamUtils.reinterpretAsKeyedStream(words, record -> record.f0, Types.STRING)
        .flatMap(new CheckingCounter(script), Types.VOID)
        .name("Count")
        .uid("count")
        .sinkTo(new DiscardingSink<>());
  }
}
