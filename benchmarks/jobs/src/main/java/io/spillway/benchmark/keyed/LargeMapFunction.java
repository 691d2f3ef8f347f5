package io.spillway.benchmark.keyed;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.jobs.harness.EndlessSource;
import io.spillway.jobs.harness.Words;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** What a workload does with maps of many entries. Its records are the numbers of steps. */
@SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
abstract class LargeMapFunction extends KeyedProcessFunction<Integer, Long, Void> {
  private static final long serialVersionUID = 1L;
  private static final int VALUE_BYTES = 64;

  final int entries;
  transient MapState<Long, byte[]> map;
  transient Checksum checksum;

  LargeMapFunction(int entries) {
    this.entries = entries;
  }

  /** Chains the function to a source in one slot. Its steps go to the maps in turn. */
  final void addTo(StreamExecutionEnvironment env, EndlessSource<Long> source, int maps) {
    if (env.getParallelism() != 1) {
      throw new IllegalArgumentException("Large maps run in one slot, not " + env.getParallelism());
    }
    env.getConfig().enableObjectReuse();
    DataStream<Long> steps =
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "Steps", Types.LONG);
    DataStreamUtils.reinterpretAsKeyedStream(steps, step -> (int) (step % maps), Types.INT)
        .process(this, Types.VOID)
        .name("State")
        .sinkTo(new DiscardingSink<>());
  }

  @Override
  public final void open(OpenContext context) {
    checksum = new Checksum("maps");
    map =
        getRuntimeContext()
            .getMapState(
                new MapStateDescriptor<>(
                    "map", LongSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE));
  }

  final void add(long entry) throws Exception {
    map.put(mapKey(entry), Payloads.make(entry, VALUE_BYTES));
  }

  /** Entries that follow each other have keys far apart. */
  static long mapKey(long entry) {
    return Words.scramble(entry);
  }
}
