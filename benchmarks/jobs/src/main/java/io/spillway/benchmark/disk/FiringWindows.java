package io.spillway.benchmark.disk;

import io.spillway.benchmark.keyed.Payloads;
import io.spillway.benchmark.runner.Checksum;
import io.spillway.benchmark.runner.Meter;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.harness.Words;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;

/**
 * Every key has 2 KiB in one tumbling window, which fires when the input ends. The results are
 * metered, so the fill lasts until the first of them.
 */
enum FiringWindows implements Workload {
  /** A reducing state. */
  REDUCE {
    @Override
    DataStream<Boolean> verdicts(StreamExecutionEnvironment env, int keys) {
      return events(env, keys, BYTES)
          .keyBy(KEY, Types.STRING)
          .window(WINDOWS)
          .reduce((first, last) -> last)
          .map(FiringWindows::isIntact, Types.BOOLEAN);
    }
  },

  /** A list with one event of each side. */
  JOIN {
    @Override
    DataStream<Boolean> verdicts(StreamExecutionEnvironment env, int keys) {
      return events(env, keys, BYTES / 2)
          .join(events(env, keys, BYTES / 2))
          .where(KEY, Types.STRING)
          .equalTo(KEY, Types.STRING)
          .window(WINDOWS)
          .apply(
              (left, right) -> left.f0.equals(right.f0) && isIntact(left) && isIntact(right),
              Types.BOOLEAN);
    }
  };

  private static final int BYTES = 2048;
  private static final TumblingEventTimeWindows WINDOWS =
      TumblingEventTimeWindows.of(Duration.ofHours(1));
  private static final KeySelector<Tuple2<Long, byte[]>, String> KEY =
      event -> Words.spell(event.f0, Words.MIN_LETTERS);

  /** Whether each result is what was put in. */
  abstract DataStream<Boolean> verdicts(StreamExecutionEnvironment env, int keys);

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    verdicts(env, sizes.keys).flatMap(new Judge(), Types.VOID).sinkTo(new DiscardingSink<>());
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return 1;
  }

  private static DataStream<Tuple2<Long, byte[]>> events(
      StreamExecutionEnvironment env, int keys, int bytes) {
    TypeInformation<Tuple2<Long, byte[]>> type =
        Types.TUPLE(Types.LONG, Types.PRIMITIVE_ARRAY(Types.BYTE));
    return env.fromSequence(0, keys - 1)
        .assignTimestampsAndWatermarks(
            WatermarkStrategy.<Long>noWatermarks().withTimestampAssigner((key, before) -> 0))
        .map(key -> Tuple2.of(key, Payloads.make(key, bytes)), type);
  }

  private static boolean isIntact(Tuple2<Long, byte[]> event) {
    return Payloads.digest(event.f1) == Payloads.digestOfMade(event.f0, event.f1.length);
  }

  /** Each backend fires equal timers in an order of its own, so each result is judged by itself. */
  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private static final class Judge extends RichFlatMapFunction<Boolean, Void> {
    private static final long serialVersionUID = 1L;

    private transient Meter meter;
    private transient Checksum checksum;

    @Override
    public void open(OpenContext context) {
      meter = new Meter();
      checksum = new Checksum("windows");
    }

    @Override
    public void flatMap(Boolean isIntact, Collector<Void> out) {
      if (!isIntact) {
        throw new IllegalStateException("A window has given back other bytes than it got");
      }
      checksum.add(1);
      meter.emitted();
    }
  }
}
