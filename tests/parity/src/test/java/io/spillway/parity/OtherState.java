package io.spillway.parity;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Passes visits on, and meanwhile keeps rewriting more state than a tight heap holds. */
final class OtherState extends KeyedProcessFunction<Long, Visit, Visit> {
  static final String NAME = "other state";

  private static final long serialVersionUID = 1L;
  private static final int TOTAL_BYTES = 150 << 20;
  private static final int MAX_REWRITES = 4;

  private final int valueBytes;
  private transient ValueState<byte[]> state;

  private OtherState(int valueBytes) {
    this.valueBytes = valueBytes;
  }

  static DataStream<Visit> beside(DataStream<Visit> visits, int ids, int passes) {
    int keysPerId = Math.max(1, passes / MAX_REWRITES);
    return visits
        .keyBy(visit -> visit.id * keysPerId + visit.pass % keysPerId)
        .process(new OtherState(TOTAL_BYTES / ids / keysPerId))
        .name(NAME);
  }

  @Override
  public void open(OpenContext context) {
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("other", byte[].class));
  }

  @Override
  public void processElement(Visit visit, Context context, Collector<Visit> out) throws Exception {
    state.update(new byte[valueBytes]);
    out.collect(visit);
  }
}
