package io.spillway.benchmark.disk;

import io.spillway.benchmark.keyed.Payloads;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.harness.Words;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/** Reads 512 bytes and writes a changed copy, through State V2, in one chained task. */
final class AsyncValues implements Workload {
  private static final int BYTES = 512;

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    int keys = sizes.keys;
    DataStreamUtils.reinterpretAsKeyedStream(
            Steps.in(env, sizes),
            step -> Words.spell(Steps.keyOf(step, keys), Words.MIN_LETTERS),
            Types.STRING)
        .enableAsyncState()
        .process(new ReadAndWrite(keys), Types.VOID)
        .name("State")
        .sinkTo(new DiscardingSink<>());
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return sizes.keys;
  }

  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private static final class ReadAndWrite extends KeyedProcessFunction<String, Long, Void> {
    private static final long serialVersionUID = 1L;

    private final int keys;
    private transient ValueState<byte[]> state;
    private transient UnorderedChecksum checksum;

    ReadAndWrite(int keys) {
      this.keys = keys;
    }

    @Override
    public void open(OpenContext context) {
      checksum = new UnorderedChecksum();
      state =
          getRuntimeContext()
              .getState(new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE));
    }

    @Override
    public void processElement(Long step, Context context, Collector<Void> out) {
      if (step < keys) {
        state.asyncUpdate(Payloads.make(step, BYTES));
        return;
      }
      state
          .asyncValue()
          .thenAccept(
              value -> {
                state.asyncUpdate(Payloads.changed(value));
                checksum.add(step - keys, Payloads.digest(value));
              });
    }
  }
}
