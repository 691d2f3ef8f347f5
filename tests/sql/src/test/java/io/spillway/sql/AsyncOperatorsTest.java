package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink's operators for State V2 give hashmap's results while their records pause at random. */
@ExtendWith(Cluster.Shared.class)
class AsyncOperatorsTest {
  private static final TypeInformation<Row> TEXT = Types.ROW(Types.STRING);
  private static final KeySelector<Row, String> BUYER = event -> event.getFieldAs(2);

  /** The functions in which a callback has run after its call had returned. */
  private static final Set<String> PAUSED = ConcurrentHashMap.newKeySet();

  @ParameterizedTest(name = "object reuse={0}")
  @ValueSource(booleans = {false, true})
  void resultsEqualHashmaps(boolean reuse, Cluster cluster, @TempDir Path checkpoints)
      throws Exception {
    var expected = cluster.run(job(Jobs.hashmap(), false));
    assertThat(expected.values()).hasSize(6).allMatch(rows -> rows.size() > 100);
    Configuration config = Jobs.withOneRestart(Jobs.spillway("random"), checkpoints);
    config.setString("pipeline.object-reuse", Boolean.toString(reuse));
    PAUSED.clear();

    var actual = cluster.run(job(config, true));

    EventSource.assertRestoredOnceInTheMiddle();
    expected.forEach((name, rows) -> assertThat(actual.get(name)).as(name).isEqualTo(rows));
    // With object reuse, the operator before a chained one may refill its record.
    assertThat(PAUSED).isEqualTo(reuse ? Set.of("first") : Set.of("first", "chained"));
  }

  private static StreamExecutionEnvironment job(Configuration config, boolean fails) {
    StreamExecutionEnvironment job = Jobs.environment(config);
    DataStream<Row> events = EventSource.addTo(job, fails);
    KeyedStream<Row, String> byBuyer = events.keyBy(BUYER, Types.STRING).enableAsyncState();
    ResultSink.attach("first", byBuyer.process(new Tally("first"), TEXT));
    ResultSink.attach(
        "chained",
        DataStreamUtils.reinterpretAsKeyedStream(
                events.rebalance().map(event -> event, events.getType()), BUYER, Types.STRING)
            .enableAsyncState()
            .process(new Tally("chained"), TEXT));
    ResultSink.attach("running", byBuyer.reduce((a, b) -> id(a) > id(b) ? a : b));
    ResultSink.attach(
        "tumbling",
        byBuyer
            .window(TumblingEventTimeWindows.of(Duration.ofSeconds(40)))
            .reduce((a, b) -> id(a) > id(b) ? a : b));
    ResultSink.attach(
        "sliding",
        byBuyer
            .window(SlidingEventTimeWindows.of(Duration.ofSeconds(60), Duration.ofSeconds(20)))
            .apply(listIds(), TEXT));
    ResultSink.attach(
        "interval",
        byBuyer
            .intervalJoin(byBuyer)
            .between(Duration.ofMillis(1), Duration.ofSeconds(20))
            .enableAsyncState()
            .process(new Pair(), TEXT));
    return job;
  }

  private static WindowFunction<Row, Row, String, TimeWindow> listIds() {
    return (buyer, window, events, out) -> {
      List<Integer> ids = new ArrayList<>();
      events.forEach(event -> ids.add(id(event)));
      out.collect(Row.of(buyer + " " + window + " " + ids));
    };
  }

  private static int id(Row event) {
    return event.getFieldAs(0);
  }

  private static final class Pair extends ProcessJoinFunction<Row, Row, Row> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Row left, Row right, Context context, Collector<Row> out) {
      out.collect(Row.of(id(left) + " " + id(right) + " " + context.getTimestamp()));
    }
  }

  /** Folds each key's ids in their order, and shows the result for each event and each timer. */
  private static final class Tally extends KeyedProcessFunction<String, Row, Row> {
    private static final long serialVersionUID = 1L;

    private final String name;
    private transient ValueState<Long> digest;

    Tally(String name) {
      this.name = name;
    }

    @Override
    public void open(OpenContext context) {
      digest = getRuntimeContext().getState(new ValueStateDescriptor<>("digest", Types.LONG));
    }

    @Override
    public void processElement(Row event, Context context, Collector<Row> out) {
      boolean[] hasReturned = {false};
      digest
          .asyncValue()
          .thenAccept(
              old -> {
                long next = 31 * (old == null ? 0 : old) + id(event);
                digest.asyncUpdate(next);
                context.timerService().registerEventTimeTimer(context.timestamp() + 10_000);
                out.collect(
                    Row.of(context.getCurrentKey() + " " + context.timestamp() + " " + next));
                if (hasReturned[0]) {
                  PAUSED.add(name);
                }
              });
      hasReturned[0] = true;
    }

    @Override
    public void onTimer(long timestamp, OnTimerContext context, Collector<Row> out) {
      digest
          .asyncValue()
          .thenAccept(
              value ->
                  out.collect(Row.of(context.getCurrentKey() + " at " + timestamp + " " + value)));
    }
  }
}
