package io.spillway.benchmark.disk;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;

import io.spillway.benchmark.keyed.Payloads;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.benchmark.sql.SqlJobs;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/** A query in which the fill gives each key a text of 2 KiB, and every later event reads one. */
enum AsyncQuery implements Workload {
  AGGREGATE("SELECT MAX(step), COUNT(*), FIRST_VALUE(text) FROM events GROUP BY id"),
  JOIN(
      "SELECT visit.step, profile.step, profile.text"
          + " FROM (SELECT id, step FROM events WHERE text IS NULL) visit"
          + " JOIN (SELECT * FROM events WHERE text IS NOT NULL) profile ON visit.id = profile.id");

  private static final int BYTES = 2048;

  /** Each row of its result has the step that caused it, a number and the text. */
  private final String sql;

  AsyncQuery(String sql) {
    this.sql = sql;
  }

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    int keys = sizes.keys;
    DataStream<RowData> events =
        Steps.in(env, sizes)
            .map(
                step ->
                    GenericRowData.of(
                        Steps.keyOf(step, keys), step, step < keys ? text(step) : null),
                InternalTypeInfo.<RowData>of(
                    ROW(FIELD("id", BIGINT()), FIELD("step", BIGINT()), FIELD("text", STRING()))
                        .getLogicalType()));
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.getConfig().set("table.exec.async-state.enabled", "true");
    tables.createTemporaryView("events", events);
    SqlJobs.changes(tables, sql).flatMap(new Sum(keys), Types.VOID).sinkTo(new DiscardingSink<>());
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return sizes.keys;
  }

  private static StringData text(long seed) {
    byte[] letters = Payloads.make(seed, BYTES);
    for (int i = 0; i < letters.length; i++) {
      letters[i] = (byte) ('0' + (letters[i] & 63));
    }
    return StringData.fromBytes(letters);
  }

  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private static final class Sum extends RichFlatMapFunction<Row, Void> {
    private static final long serialVersionUID = 1L;

    private final int keys;
    private transient UnorderedChecksum checksum;

    Sum(int keys) {
      this.keys = keys;
    }

    @Override
    public void open(OpenContext context) {
      checksum = new UnorderedChecksum();
    }

    @Override
    public void flatMap(Row change, Collector<Void> out) {
      long step = change.<Long>getFieldAs(0);
      if (step >= keys && SqlJobs.sign(change) > 0) {
        long digest = Payloads.digest(change.<StringData>getFieldAs(2).toBytes());
        checksum.add(step - keys, change.<Long>getFieldAs(1) + digest);
      }
    }
  }
}
