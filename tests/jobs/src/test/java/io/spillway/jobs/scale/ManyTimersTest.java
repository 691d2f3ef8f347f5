package io.spillway.jobs.scale;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.harness.Words;
import java.util.BitSet;
import java.util.Map;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** More timers than the heap holds: half are deleted, a checkpoint is restored, the rest fire. */
class ManyTimersTest {
  @ParameterizedTest(name = "{0} timestamps")
  @ValueSource(ints = {1, 1_000_000_000})
  void timersFireOnceAndInOrder(int timestamps) throws Exception {
    Scale.run(Scenario.class, Sizes.of("timers", 1_800_000, 30_000_000), timestamps);
  }

  static final class Scenario {
    /** One bit for each key, set when its timer fires. */
    private static final BitSet FIRED = new BitSet();

    public static void main(String[] args) throws Exception {
      int timers = Integer.parseInt(args[0]);
      int timestamps = Integer.parseInt(args[1]);
      long length = timers + timers / 2;
      var pipeline =
          ScaleJob.positions(
              length, position -> keyAt(position, timers), new Alarms(timers, timestamps));
      try (ScaleJob job = new ScaleJob(Map.of(), pipeline)) {
        assertThat(job.runTo("set", timers).fileBytes).isPositive();
        job.runTo("delete", length - 2);
        job.checkpointAndFailAt(length - 1);
        job.finish("fire", 1);

        assertThat(FIRED.cardinality()).isEqualTo(timers / 2);
        assertThat(FIRED.stream().filter(key -> key % 2 == 0).count())
            .as("deleted timers that fired")
            .isZero();
        job.report("%d timers on %d timestamps, half of them deleted", timers, timestamps);
      }
    }

    /** A key has its number in its lower half, and random bits in its upper one. */
    private static long keyAt(long position, int timers) {
      long number = position < timers ? position : 2 * (position - timers);
      return Words.scramble(number) << 32 | number;
    }
  }

  /** Each key comes once to set its timer. Then the even keys come again, to delete it. */
  private static final class Alarms extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    private final int timers;
    private final int timestamps;
    private long lastFired;

    Alarms(int timers, int timestamps) {
      this.timers = timers;
      this.timestamps = timestamps;
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out) {
      if (position < timers) {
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
