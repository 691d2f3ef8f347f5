package io.spillway.jobs.soak.cluster;

import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.RemoteGate;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.InstantiationUtil;

/**
 * A SQL job with windows and joins, for {@code flink run}. It fails at its end unless its result is
 * exact.
 */
public final class SqlLedger {
  static final long EVENTS = 20_000;

  private static final long STEP_MS = 10;
  private static final int KEYS = 500;
  private static final int PRICES = 97;
  private static final int EVENTS_PER_WINDOW = 7_000;
  private static final int JOINED_AFTER = 9_001;
  private static final int PAID_AFTER = 3_001;

  private static final String QUERY =
      String.join(
          " UNION ALL ",
          "SELECT 1, MIN(id), SUM(price) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL"
              + " '70' SECOND)) GROUP BY buyer, window_start, window_end",
          "SELECT 2, a.id, a.price * b.price FROM events a JOIN events b ON a.id + "
              + JOINED_AFTER
              + " = b.id",
          "SELECT 3, a.id, a.price * b.price FROM events a JOIN events b ON a.id + "
              + PAID_AFTER
              + " = b.id"
              + " AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MINUTE");

  private SqlLedger() {}

  /** Its one argument is a file with a serialized {@link RemoteGate}. */
  public static void main(String[] args) throws Exception {
    RemoteGate gate =
        InstantiationUtil.deserializeObject(
            Files.readAllBytes(Path.of(args[0])), SqlLedger.class.getClassLoader());
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    DataStream<Row> events =
        env.fromSource(
                new GatedSource<Long>(EVENTS, position -> position),
                WatermarkStrategy.<Long>forMonotonousTimestamps()
                    .withTimestampAssigner((position, unused) -> position * STEP_MS),
                "Positions",
                Types.LONG)
            .setParallelism(1)
            .filter(gate)
            .setParallelism(1)
            .map(
                id -> Row.of(id, id % KEYS, id % PRICES),
                Types.ROW_NAMED(
                    new String[] {"id", "buyer", "price"}, Types.LONG, Types.LONG, Types.LONG));
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables
        .getConfig()
        .set("table.local-time-zone", "UTC")
        .set("table.optimizer.agg-phase-strategy", "ONE_PHASE");
    tables.createTemporaryView(
        "events",
        events,
        Schema.newBuilder()
            .columnByMetadata("ts", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
            .watermark("ts", "SOURCE_WATERMARK()")
            .build());
    tables.toDataStream(tables.sqlQuery(QUERY)).addSink(new Audit()).setParallelism(1);
    env.execute();
  }

  private static long hashOf(long query, long id, long amount) {
    return new SplittableRandom(query << 56 | id << 24 | amount).nextLong();
  }

  private static long expectedSum() {
    long sum = 0;
    for (long id = 0; id < EVENTS; id++) {
      if (id % EVENTS_PER_WINDOW < KEYS) {
        long end = Math.min(EVENTS, (id / EVENTS_PER_WINDOW + 1) * EVENTS_PER_WINDOW);
        sum +=
            hashOf(
                1,
                id,
                LongStream.iterate(id, each -> each < end, each -> each + KEYS)
                    .map(each -> each % PRICES)
                    .sum());
      }
      sum +=
          id + JOINED_AFTER < EVENTS
              ? hashOf(2, id, id % PRICES * ((id + JOINED_AFTER) % PRICES))
              : 0;
      sum +=
          id + PAID_AFTER < EVENTS ? hashOf(3, id, id % PRICES * ((id + PAID_AFTER) % PRICES)) : 0;
    }
    return sum;
  }

  /** Adds up the hashes of all rows, in operator state. */
  @SuppressWarnings("deprecation") // The newer sink API takes four classes to keep state.
  private static final class Audit implements SinkFunction<Row>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    private transient ListState<Long> saved;
    private long sum;

    @Override
    public void invoke(Row row, Context context) {
      sum += hashOf(row.<Integer>getFieldAs(0), row.<Long>getFieldAs(1), row.<Long>getFieldAs(2));
    }

    @Override
    public void finish() {
      if (sum != expectedSum()) {
        throw new IllegalStateException("The rows are not exact");
      }
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      saved =
          context
              .getOperatorStateStore()
              .getListState(new ListStateDescriptor<>("sum", Types.LONG));
      saved.get().forEach(part -> sum += part);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      saved.update(List.of(sum));
    }
  }
}
