package io.spillway.parity;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** A function that is keyed by the id. */
abstract class Visitor extends KeyedProcessFunction<Long, Visit, Answer> {
  private static final long serialVersionUID = 1L;

  /** Returns the id's answer, or null in a pass that has none. */
  abstract Object visit(Visit visit) throws Exception;

  final Job asJob() {
    return new Job(visits -> visits.keyBy(visit -> visit.id).process(this));
  }

  @Override
  public final void processElement(Visit visit, Context context, Collector<Answer> out)
      throws Exception {
    Object answer = visit(visit);
    if (answer != null) {
      out.collect(new Answer(visit.id, answer));
    }
  }

  final ValueState<Counter> valueState() {
    return getRuntimeContext().getState(new ValueStateDescriptor<>("value", Counter.TYPE));
  }

  final ListState<Counter> listState() {
    return getRuntimeContext().getListState(new ListStateDescriptor<>("list", Counter.TYPE));
  }

  final <K, V> MapState<K, V> mapState(TypeInformation<K> keys, TypeInformation<V> values) {
    return getRuntimeContext().getMapState(new MapStateDescriptor<>("map", keys, values));
  }
}
