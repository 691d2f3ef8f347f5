package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.PatternSelectFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Merging windows and CEP give hashmap's results, with a failover in the middle. */
@ExtendWith(Cluster.Shared.class)
class DataStreamTest {
  private static final int ID = 0;
  private static final int KIND = 1;
  private static final int BUYER = 2;
  private static final TypeInformation<Row> TEXT = Types.ROW(Types.STRING);

  private static Map<String, Map<String, Integer>> expected;

  @BeforeAll
  static void runOnHashmap(Cluster cluster) throws Exception {
    expected = cluster.run(job(Jobs.hashmap(), false));
    assertThat(expected)
        .hasSize(3)
        .allSatisfy((name, rows) -> assertThat(rows).as(name).hasSizeGreaterThan(100));
  }

  @ParameterizedTest(name = "mode={0}")
  @ValueSource(strings = {"always", "random"})
  void sessionsAndPatternsEqualHashmaps(String mode, Cluster cluster, @TempDir Path checkpoints)
      throws Exception {
    var actual = cluster.run(job(Jobs.withOneRestart(Jobs.spillway(mode), checkpoints), true));

    EventSource.assertRestoredOnceInTheMiddle();
    assertThat(Gauges.storeReads())
        .hasSize(3)
        .allSatisfy((operator, count) -> assertThat(count).as(operator).isPositive());
    assertThat(actual).as("seed %d", EventSource.SEED).isEqualTo(expected);
  }

  private static StreamExecutionEnvironment job(Configuration config, boolean fails) {
    StreamExecutionEnvironment job = Jobs.environment(config);
    KeyedStream<Row, String> byBuyer =
        EventSource.addTo(job, fails).keyBy(event -> event.<String>getFieldAs(BUYER), Types.STRING);
    var sessions = EventTimeSessionWindows.withGap(Duration.ofSeconds(15));

    ResultSink.attach(
        "listed sessions", byBuyer.window(sessions).apply(listIds(), TEXT).name("list"));
    ResultSink.attach(
        "reduced sessions",
        byBuyer.window(sessions).reduce((a, b) -> id(a) > id(b) ? a : b).name("reduce"));

    Pattern<Row, Row> paidAfterOrders =
        Pattern.<Row>begin("orders")
            .where(kind("order"))
            .times(2)
            .followedBy("payment")
            .where(kind("payment"))
            .within(Duration.ofSeconds(90));
    PatternSelectFunction<Row, Row> describe =
        match -> Row.of(ids(match.get("orders")) + " " + ids(match.get("payment")));
    ResultSink.attach("patterns", CEP.pattern(byBuyer, paidAfterOrders).select(describe, TEXT));
    return job;
  }

  private static WindowFunction<Row, Row, String, TimeWindow> listIds() {
    return (buyer, window, events, out) ->
        out.collect(Row.of(buyer + " " + window + " " + ids(events)));
  }

  private static SimpleCondition<Row> kind(String kind) {
    return SimpleCondition.of(event -> kind.equals(event.getField(KIND)));
  }

  /** Sorted, because Flink leaves the order of merged windows' elements open. */
  private static List<Integer> ids(Iterable<Row> events) {
    List<Integer> ids = new ArrayList<>();
    events.forEach(event -> ids.add(id(event)));
    ids.sort(null);
    return ids;
  }

  private static int id(Row event) {
    return event.getFieldAs(ID);
  }
}
