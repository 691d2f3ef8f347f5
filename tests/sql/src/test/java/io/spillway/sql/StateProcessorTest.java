package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The State Processor API writes a savepoint with Spillway, and reads each key back once. */
@ExtendWith(Cluster.Shared.class)
class StateProcessorTest {
  private static final int KEYS = 2_000;
  private static final OperatorIdentifier OPERATOR = OperatorIdentifier.forUid("accounts");
  private static final ValueStateDescriptor<Long> VALUE =
      new ValueStateDescriptor<>("value", Types.LONG);
  private static final ListStateDescriptor<Long> LIST =
      new ListStateDescriptor<>("list", Types.LONG);
  private static final MapStateDescriptor<String, Long> MAP =
      new MapStateDescriptor<>("map", Types.STRING, Types.LONG);

  @ParameterizedTest(name = "mode={0}")
  @ValueSource(strings = {"auto", "always", "random"})
  void readsWhatItWrote(String mode, Cluster cluster, @TempDir Path directory) throws Exception {
    String savepoint = directory.resolve("savepoint").toUri().toString();
    StateBackend backend =
        StateBackendLoader.loadStateBackendFromConfig(
            Jobs.spillway(mode), getClass().getClassLoader(), null);

    StreamExecutionEnvironment writing = batchJob();
    SavepointWriter.newSavepoint(writing, backend, 8)
        .withOperator(
            OPERATOR,
            OperatorTransformation.bootstrapWith(writing.fromSequence(0, KEYS - 1))
                .keyBy(key -> key, Types.LONG)
                .transform(new Write()))
        .write(savepoint);
    cluster.run(writing);

    StreamExecutionEnvironment reading = batchJob();
    ResultSink.attach(
        "keys",
        SavepointReader.read(reading, savepoint, backend)
            .readKeyedState(OPERATOR, new Read(), Types.LONG, Types.ROW(Types.STRING)));

    Map<String, Integer> expected = new HashMap<>();
    for (long key = 0; key < KEYS; key++) {
      Long value = key % 2 == 0 ? -key : null;
      expected.put(
          String.format("%d %s [%d, 7] {twice=%d} [%d]", key, value, key, 2 * key, key + 1), 1);
    }
    assertThat(cluster.run(reading).get("keys")).isEqualTo(expected);
  }

  private static StreamExecutionEnvironment batchJob() {
    return Jobs.environment(new Configuration()).setRuntimeMode(RuntimeExecutionMode.BATCH);
  }

  /** Leaves odd keys out of one state, so that the reader must join the keys of several. */
  private static final class Write extends KeyedStateBootstrapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Long key, Context context) throws Exception {
      if (key % 2 == 0) {
        getRuntimeContext().getState(VALUE).update(-key);
      }
      getRuntimeContext().getListState(LIST).addAll(List.of(key, 7L));
      getRuntimeContext().getMapState(MAP).put("twice", 2 * key);
      context.timerService().registerEventTimeTimer(key + 1);
    }
  }

  private static final class Read extends KeyedStateReaderFunction<Long, Row> {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Long> value;
    private transient ListState<Long> list;
    private transient MapState<String, Long> map;

    @Override
    public void open(OpenContext context) {
      value = getRuntimeContext().getState(VALUE);
      list = getRuntimeContext().getListState(LIST);
      map = getRuntimeContext().getMapState(MAP);
    }

    @Override
    public void readKey(Long key, Context context, Collector<Row> out) throws Exception {
      List<Long> elements = new ArrayList<>();
      list.get().forEach(elements::add);
      Map<String, Long> entries = new TreeMap<>();
      map.entries().forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
      out.collect(
          Row.of(
              String.format(
                  "%d %s %s %s %s",
                  key, value.value(), elements, entries, context.registeredEventTimeTimers())));
    }
  }
}
