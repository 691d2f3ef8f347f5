package io.spillway.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Applies a changelog, and publishes how often each row is left at the end. The counts are operator
 * state, so they roll back with a restart and never pass through the keyed backend.
 */
@SuppressWarnings("deprecation") // The newer sink API takes four classes to keep state.
final class ResultSink implements SinkFunction<Row>, CheckpointedFunction {
  private static final long serialVersionUID = 1L;
  private static final Map<String, Map<String, Integer>> BY_NAME = new ConcurrentHashMap<>();

  private final String name;
  private final TreeMap<String, Integer> counts = new TreeMap<>();
  private transient ListState<Tuple2<String, Integer>> saved;

  private ResultSink(String name) {
    this.name = name;
  }

  static void attach(String name, DataStream<Row> changelog) {
    changelog.addSink(new ResultSink(name)).name(name);
  }

  static void forget() {
    BY_NAME.clear();
  }

  static Map<String, Map<String, Integer>> results() {
    return Map.copyOf(BY_NAME);
  }

  @Override
  public void invoke(Row row, Context context) {
    boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
    String fields =
        IntStream.range(0, row.getArity())
            .mapToObj(field -> String.valueOf(row.getField(field)))
            .collect(Collectors.joining("|"));
    counts.merge(
        fields, adds ? 1 : -1, (count, change) -> count + change == 0 ? null : count + change);
  }

  @Override
  public void finish() {
    BY_NAME.put(name, counts);
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    saved =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("counts", Types.TUPLE(Types.STRING, Types.INT)));
    saved.get().forEach(count -> counts.put(count.f0, count.f1));
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    List<Tuple2<String, Integer>> all = new ArrayList<>();
    counts.forEach((row, count) -> all.add(Tuple2.of(row, count)));
    saved.update(all);
  }
}
