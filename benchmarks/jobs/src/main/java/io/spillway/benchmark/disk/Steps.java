package io.spillway.benchmark.disk;

import io.spillway.benchmark.runner.MeteredSource;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.sql.Hashes;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The numbers from 0 on, which name every key once and then keys at random without end. */
final class Steps {
  private Steps() {}

  static DataStream<Long> in(StreamExecutionEnvironment env, Sizes sizes) {
    if (sizes.slots != 1) {
      throw new IllegalArgumentException("This job runs in one slot, not " + sizes.slots);
    }
    MeteredSource<Long> source =
        new MeteredSource<>(
            (subtask, subtasks) ->
                (step, output) -> {
                  output.collect(step);
                  return true;
                });
    return env.fromSource(source, WatermarkStrategy.noWatermarks(), "Steps", Types.LONG);
  }

  static long keyOf(long step, int keys) {
    return step < keys ? step : Hashes.below(keys, Hashes.of(step, 0));
  }
}
