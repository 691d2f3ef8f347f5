package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each query gives the same table on Spillway, with a failover in the middle, as on an undisturbed
 * hashmap. All queries run as one job for each configuration.
 */
@ExtendWith(Cluster.Shared.class)
class SqlTest {
  private static final Schema EVENTS =
      Schema.newBuilder()
          .columnByMetadata("ts", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
          .columnByExpression("arrival", "PROCTIME()")
          .watermark("ts", "SOURCE_WATERMARK()")
          .build();

  private static final List<String> VIEWS =
      List.of(
          "orders AS SELECT * FROM events WHERE kind = 'order'",
          "payments AS SELECT * FROM events WHERE kind = 'payment'",
          "spending AS SELECT buyer, SUM(amount) AS spent FROM orders GROUP BY buyer",
          "latest_prices AS SELECT item, amount, ts FROM (SELECT item, amount, ts, ROW_NUMBER()"
              + " OVER (PARTITION BY item ORDER BY ts DESC) AS place FROM events WHERE kind ="
              + " 'price') WHERE place = 1");

  /** The queries are there to reach these, which another plan could silently leave out. */
  private static final List<String> OPERATORS =
      List.of(
          "Deduplicate",
          "GlobalGroupAggregate",
          "GlobalWindowAggregate",
          "GroupAggregate",
          "IntervalJoin",
          "Join",
          "Match",
          "MultiJoin",
          "OverAggregate",
          "Rank",
          "TemporalJoin",
          "WindowAggregate",
          "WindowJoin");

  private static final String ASYNC_STATE = "table.exec.async-state.enabled";

  private static Map<String, Map<String, Integer>> expected;

  @TempDir Path checkpoints;

  @BeforeAll
  static void runOnHashmap(Cluster cluster) throws Exception {
    expected = cluster.run(job(Jobs.hashmap(), false));
    expected.forEach(
        (name, rows) -> {
          assertThat(rows).as(name).hasSizeGreaterThan(20);
          assertThat(rows.values()).as(name).allMatch(count -> count > 0);
        });
  }

  @TestFactory
  Stream<DynamicTest> alwaysSpilling(Cluster cluster) throws Exception {
    return compare(cluster, Jobs.spillway("always"), false);
  }

  @TestFactory
  Stream<DynamicTest> alwaysSpillingWithObjectReuse(Cluster cluster) throws Exception {
    return compare(cluster, Jobs.spillway("always"), true);
  }

  @TestFactory
  Stream<DynamicTest> randomlySpillingWithIncrementalCheckpoints(Cluster cluster) throws Exception {
    Configuration backend = Jobs.spillway("random");
    backend.setString("execution.checkpointing.incremental", "true");
    return compare(cluster, backend, false);
  }

  @TestFactory
  Stream<DynamicTest> randomlySpillingWithObjectReuse(Cluster cluster) throws Exception {
    return compare(cluster, Jobs.spillway("random"), true);
  }

  /** The random mode makes records pause at random. */
  @TestFactory
  Stream<DynamicTest> asyncState(Cluster cluster) throws Exception {
    return compare(cluster, withAsyncState(), false);
  }

  @TestFactory
  Stream<DynamicTest> asyncStateWithObjectReuse(Cluster cluster) throws Exception {
    return compare(cluster, withAsyncState(), true);
  }

  private static Configuration withAsyncState() {
    Configuration backend = Jobs.spillway("random");
    backend.setString(ASYNC_STATE, "true");
    return backend;
  }

  private Stream<DynamicTest> compare(Cluster cluster, Configuration backend, boolean reuse)
      throws Exception {
    Configuration config = Jobs.withOneRestart(backend, checkpoints);
    config.setString("pipeline.object-reuse", Boolean.toString(reuse));
    var actual = cluster.run(job(config, true));
    EventSource.assertRestoredOnceInTheMiddle();
    if (config.containsKey(ASYNC_STATE)) {
      assertThat(Gauges.asyncOperators())
          .map(SqlTest::kindOf)
          .contains("GroupAggregate", "Join", "Rank", "WindowJoin");
    }
    Map<String, Long> reads = Gauges.storeReads();

    List<DynamicTest> tests = new ArrayList<>();
    tests.add(
        dynamicTest(
            "every keyed operator read from the store",
            () -> {
              assertThat(reads.keySet()).map(SqlTest::kindOf).containsAll(OPERATORS);
              assertThat(reads)
                  .allSatisfy((operator, count) -> assertThat(count).as(operator).isPositive());
            }));
    for (Query query : Query.all()) {
      tests.add(
          dynamicTest(
              query.name,
              () ->
                  assertThat(actual.get(query.name))
                      .as("%s, seed %d", query.name, EventSource.SEED)
                      .isNotNull()
                      .isEqualTo(expected.get(query.name))));
    }
    return tests.stream();
  }

  private static String kindOf(String operator) {
    return operator.replaceAll("\\[\\d+]", "");
  }

  /** Plans each query by itself, because a statement set has one set of options for all. */
  private static StreamExecutionEnvironment job(Configuration config, boolean fails)
      throws IOException {
    StreamExecutionEnvironment job = Jobs.environment(config);
    StreamTableEnvironment tables = tables(job, EventSource.addTo(job, fails));
    for (Query query : Query.all()) {
      tables.getConfig().addConfiguration(query.options);
      ResultSink.attach(query.name, tables.toChangelogStream(tables.sqlQuery(query.sql)));
    }
    return job;
  }

  private static StreamTableEnvironment tables(
      StreamExecutionEnvironment job, DataStream<Row> events) {
    StreamTableEnvironment tables = StreamTableEnvironment.create(job);
    tables.getConfig().set("table.local-time-zone", "UTC");
    tables.createTemporaryView("events", events, EVENTS);
    VIEWS.forEach(view -> tables.executeSql("CREATE TEMPORARY VIEW " + view));
    return tables;
  }
}
