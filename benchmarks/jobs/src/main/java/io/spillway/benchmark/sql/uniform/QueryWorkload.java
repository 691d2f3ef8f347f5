package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.benchmark.sql.SqlJobs;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;

/**
 * A query between the generator and a checksum. {@link Sizes#keys} is the number of events in a
 * lap, and the first lap is the fill.
 */
final class QueryWorkload implements Workload {
  private static final long SEED = 1;

  /** The source waits for a flush at each cut. */
  private static final long FLUSH_MILLIS = 10;

  private final Query query;

  QueryWorkload(Query query) {
    this.query = query;
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return Generator.lapNear(sizes.keys);
  }

  @Override
  public void define(StreamExecutionEnvironment job, Sizes sizes) {
    if (sizes.slots != 1) {
      throw new IllegalArgumentException("The queries run in one slot, not " + sizes.slots);
    }
    addTo(job, sizes.keys);
  }

  /** Adds the query to a job with a parallelism of one, and returns where its results will be. */
  Cuts addTo(StreamExecutionEnvironment job, int eventsPerLap) {
    job.setBufferTimeout(FLUSH_MILLIS);
    StreamTableEnvironment tables = StreamTableEnvironment.create(job);
    // A local phase would do part of the aggregation in front of the backend.
    tables.getConfig().set("table.optimizer.agg-phase-strategy", "ONE_PHASE");

    Generator generator = new Generator(SEED, eventsPerLap, query.hasStragglers());
    Cuts cuts = Cuts.after(generator.lap());
    DataStream<Long> positions =
        job.fromSource(
            new PositionSource(generator, query.inputs(), cuts),
            WatermarkStrategy.noWatermarks(),
            "positions",
            Types.LONG);
    Schema timed = Schema.newBuilder().watermark(Kind.TIME, "SOURCE_WATERMARK()").build();
    for (Kind kind : query.inputs()) {
      tables.createTemporaryView(kind.table(), events(positions, generator, kind), timed);
    }

    SqlJobs.changes(tables, query.sql(generator.lap()))
        .transform("checksum", Types.VOID, new ChecksumSink(query, cuts));
    return cuts;
  }

  private static DataStream<RowData> events(
      DataStream<Long> positions, Generator generator, Kind kind) {
    return positions.flatMap(
        (position, out) -> {
          if (generator.kindAt(position) == kind) {
            out.collect(generator.eventAt(position));
          }
        },
        kind.rowType());
  }
}
