package io.spillway.jobs.timers;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Words;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * More timers than the heap holds: half are deleted, a checkpoint is restored, and the rest fire.
 * {@code ./gradlew scaleTest} runs it with 30 million.
 */
class ManyTimersTest {
  private static final int TIMERS = Integer.getInteger("timers", 1_200_000);
  private static final int HEAP_MEGABYTES = Integer.getInteger("timers.heap", 96);
  private static final Duration LIMIT = Duration.ofMinutes(30);

  @ParameterizedTest(name = "{0} timestamps")
  @ValueSource(ints = {1, 1_000_000_000})
  void timersFireOnceAndInOrder(int timestamps) throws Exception {
    Fork job =
        Fork.java(
            LIMIT,
            HEAP_MEGABYTES,
            Scenario.class,
            Integer.toString(TIMERS),
            Integer.toString(timestamps));
    assertThat(job.assertSuccess().output)
        .containsSubsequence("Spilling began for", "Fired " + TIMERS / 2);
  }

  static final class Scenario {
    /** One bit for each key, set when its timer fires. */
    private static final BitSet FIRED = new BitSet();

    public static void main(String[] args) throws Exception {
      int timers = Integer.parseInt(args[0]);
      int timestamps = Integer.parseInt(args[1]);
      Map<String, String> settings =
          Map.of(
              "execution.checkpointing.interval", "10000 d",
              "restart-strategy.type", "fixed-delay",
              "restart-strategy.fixed-delay.delay", "100 ms");
      try (EmbeddedJob job =
          EmbeddedJob.start(
              Backend.SPILLWAY, 32, settings, env -> define(env, timers, timestamps))) {
        Reading start = job.read();
        Reading set = job.runTo(timers, LIMIT);
        assertThat(set.fileBytes).isPositive();
        Reading deleted = job.runTo(timers + timers / 2 - 2, LIMIT);
        job.checkpoint().get();
        job.gate().failAt(timers + timers / 2 - 1);
        job.await("a restart", LIMIT, reading -> job.gate().starts().size() > 1);
        assertThat(job.gate().starts().get(1)).isGreaterThan(timers);
        job.finish();

        assertThat(FIRED.cardinality()).isEqualTo(timers / 2);
        assertThat(FIRED.stream().filter(key -> key % 2 == 0).count())
            .as("deleted timers that fired")
            .isZero();
        System.out.printf(
            "Fired %d. Setting took %d s, deleting %d s, and the checkpoint, its restore and firing"
                + " %d s.%n",
            FIRED.cardinality(),
            TimeUnit.NANOSECONDS.toSeconds(set.nanos - start.nanos),
            TimeUnit.NANOSECONDS.toSeconds(deleted.nanos - set.nanos),
            TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - deleted.nanos));
      }
    }

    /** Each key comes once to set its timer. Then the even keys come again, negated, to delete. */
    private static void define(StreamExecutionEnvironment env, int timers, int timestamps) {
      env.setParallelism(1);
      GatedSource<Long> source =
          new GatedSource<>(
              timers + timers / 2,
              position -> position < timers ? position : ~(2 * (position - timers)));
      DataStreamUtils.reinterpretAsKeyedStream(
              env.fromSource(source, WatermarkStrategy.noWatermarks(), "Keys", Types.LONG),
              number -> Words.scramble(Math.max(number, ~number)) << 32 | Math.max(number, ~number),
              Types.LONG)
          .process(new Alarms(timestamps), Types.VOID)
          .sinkTo(new DiscardingSink<>());
    }
  }

  /** A key has its number in its lower half, and random bits in its upper one. */
  private static final class Alarms extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    private final int timestamps;
    private long lastFired;

    Alarms(int timestamps) {
      this.timestamps = timestamps;
    }

    @Override
    public void processElement(Long number, Context context, Collector<Void> out) {
      if (number >= 0) {
        context.timerService().registerEventTimeTimer(timestampOf(context.getCurrentKey()));
      } else {
        context.timerService().deleteEventTimeTimer(timestampOf(context.getCurrentKey()));
      }
    }

    @Override
    public void onTimer(long timestamp, OnTimerContext context, Collector<Void> out) {
      long key = context.getCurrentKey();
      if (timestamp < lastFired || timestamp != timestampOf(key) || Scenario.FIRED.get((int) key)) {
        throw new AssertionError(
            "Key " + (int) key + " fired again or out of order, at " + timestamp);
      }
      Scenario.FIRED.set((int) key);
      lastFired = timestamp;
    }

    private long timestampOf(long key) {
      return Math.floorMod(Words.scramble(key), timestamps);
    }
  }
}
