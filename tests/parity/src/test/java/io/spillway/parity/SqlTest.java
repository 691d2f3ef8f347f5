package io.spillway.parity;

import static io.spillway.jobs.harness.Backend.ROCKSDB;

import java.util.Arrays;
import java.util.Map;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Queries whose operators are right only on a backend that serializes what they store. */
class SqlTest {
  @AutoClose private static final Cluster CLUSTER = new Cluster();

  @Test
  void collectsBinaryValues() throws Exception {
    query(
            Types.ROW_NAMED(new String[] {"g", "b"}, Types.LONG, Types.PRIMITIVE_ARRAY(Types.BYTE)),
            visit -> Row.of(visit.id, new byte[] {7, (byte) (visit.pass % 10)}),
            "SELECT g, COLLECT(b) FROM t GROUP BY g HAVING COUNT(*) = 300",
            row -> {
              Map<byte[], Integer> multiset = row.getFieldAs(1);
              long full = multiset.values().stream().filter(count -> count == 30).count();
              return multiset.size() + " entries, of which " + full + " count 30";
            })
        .withPasses(300)
        .withIdsDividedBy(100)
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "10 entries, of which 10 count 30");
  }

  @Test
  void aggregatesArraysOverRowsThatComeOutOfOrder() throws Exception {
    query(
            Types.ROW_NAMED(new String[] {"k", "p"}, Types.LONG, Types.LONG),
            visit -> Row.of(visit.id, (visit.id + visit.pass) % 3),
            "SELECT k, p, ARRAY_AGG(p) OVER (PARTITION BY k ORDER BY p) FROM t",
            row -> row.getField(1) + " " + Arrays.toString(row.<Long[]>getFieldAs(2)))
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "0 [0]", "1 [0, 1]", "2 [0, 1, 2]");
  }

  /** The query reads the table {@code t}, and its first column is the id. */
  private static Job query(
      TypeInformation<Row> columns,
      MapFunction<Visit, Row> input,
      String sql,
      MapFunction<Row, String> description) {
    return new Job(
        visits -> {
          StreamTableEnvironment tables =
              StreamTableEnvironment.create(visits.getExecutionEnvironment());
          tables.createTemporaryView("t", visits.map(input, columns));
          return tables
              .toChangelogStream(tables.sqlQuery(sql))
              .map(row -> answer(row, description.map(row)));
        });
  }

  private static Answer answer(Row row, String text) {
    Answer answer = new Answer(row.<Long>getFieldAs(0), text);
    answer.retracts = row.getKind() == RowKind.UPDATE_BEFORE || row.getKind() == RowKind.DELETE;
    return answer;
  }
}
