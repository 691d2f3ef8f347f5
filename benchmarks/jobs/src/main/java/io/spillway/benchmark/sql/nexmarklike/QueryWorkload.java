package io.spillway.benchmark.sql.nexmarklike;

import io.spillway.benchmark.runner.BoundedWorkload;
import io.spillway.benchmark.runner.RaceSource;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.sql.SqlJobs;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/** A query between the events and a checksum. {@link Sizes#keys} is the number of events. */
final class QueryWorkload implements BoundedWorkload {
  private static final long SEED = 1;

  /** The last watermark waits for a flush at each shuffle. */
  private static final long FLUSH_MILLIS = 10;

  private final Query query;
  private final boolean miniBatch;

  QueryWorkload(Query query, boolean miniBatch) {
    this.query = query;
    this.miniBatch = miniBatch;
  }

  @Override
  public long records(Sizes sizes) {
    return sizes.keys;
  }

  @Override
  public void define(StreamExecutionEnvironment job, Sizes sizes) {
    job.setBufferTimeout(FLUSH_MILLIS);
    StreamTableEnvironment tables = StreamTableEnvironment.create(job);
    if (miniBatch) {
      tables
          .getConfig()
          .set("table.exec.mini-batch.enabled", "true")
          .set("table.exec.mini-batch.allow-latency", "2 s")
          .set("table.exec.mini-batch.size", "50000");
    }
    // Both tables share one source, so that neither runs ahead of the other.
    DataStream<Long> positions =
        job.fromSource(
            new RaceSource(records(sizes)),
            WatermarkStrategy.noWatermarks(),
            "positions",
            Types.LONG);
    Schema timed = Schema.newBuilder().watermark("ts", "SOURCE_WATERMARK()").build();
    tables.createTemporaryView("auctions", rows(positions, true), timed);
    tables.createTemporaryView("bids", rows(positions, false), timed);
    SqlJobs.changes(tables, query.sql()).transform("checksum", Types.VOID, new FinalResultSink());
  }

  private static DataStream<RowData> rows(DataStream<Long> positions, boolean auctions) {
    Events events = new Events(SEED);
    InternalTypeInfo<RowData> type =
        InternalTypeInfo.of((auctions ? Events.AUCTION : Events.BID).getLogicalType());
    return positions.flatMap(
        (position, out) -> {
          if (Events.isAuction(position) == auctions) {
            out.collect(events.at(position));
          }
        },
        type);
  }
}
