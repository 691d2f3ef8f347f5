package io.spillway.benchmark.keyed;

import io.spillway.benchmark.runner.MeteredSource;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.harness.EndlessSource;
import io.spillway.jobs.harness.Words;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * One chained task in each slot, which names every key once and then keys at random without end.
 * Each subtask goes through the same keys and passes over those of the others, so nothing is
 * shuffled or serialized outside the backend.
 */
final class KeyedWorkload implements Workload {
  private final Spread spread;
  private final IntFunction<StateFunction> functionForKeys;

  KeyedWorkload(Spread spread, IntFunction<StateFunction> functionForKeys) {
    this.spread = spread;
    this.functionForKeys = functionForKeys;
  }

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    env.getConfig().enableObjectReuse();
    StateFunction function = functionForKeys.apply(sizes.keys);
    DataStream<Access> accesses =
        env.fromSource(
            source(spread, sizes.keys, function),
            WatermarkStrategy.noWatermarks(),
            "Keys",
            Types.GENERIC(Access.class));
    DataStreamUtils.reinterpretAsKeyedStream(accesses, access -> access.key, Types.STRING)
        .process(function, Types.VOID)
        .name("State")
        .sinkTo(new DiscardingSink<>());
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return sizes.keys;
  }

  private static MeteredSource<Access> source(Spread spread, int keys, StateFunction function) {
    int letters = function.keyLetters();
    boolean eventTime = function.usesEventTime();
    return new MeteredSource<>(
        (subtask, subtasks) -> {
          IntSupplier numbers = spread.over(keys);
          return (step, output) -> {
            if (eventTime) {
              EventTime.advance(step, output);
            }
            String key = Words.spell(step < keys ? step : numbers.getAsInt(), letters);
            if (subtasks > 1
                && KeyGroupRangeAssignment.assignKeyToParallelOperator(
                        key, EndlessSource.KEY_GROUPS, subtasks)
                    != subtask) {
              return false;
            }
            output.collect(new Access(key, step));
            return true;
          };
        });
  }
}
