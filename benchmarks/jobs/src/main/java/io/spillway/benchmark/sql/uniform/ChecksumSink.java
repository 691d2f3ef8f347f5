package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.benchmark.sql.SqlJobs;
import java.util.Objects;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Adds up the hashes of the result's rows, and notes the sum at each of the {@link Cuts}. */
final class ChecksumSink extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<Row, Void> {
  private static final long serialVersionUID = 1L;

  private final Query query;
  private final Cuts cuts;
  private transient @Nullable Checksum series;
  private long watermarks;
  private long sum;
  private long sumAtLastCut;

  ChecksumSink(Query query, Cuts cuts) {
    this.query = query;
    this.cuts = cuts;
  }

  @Override
  public void open() {
    series = new Checksum(query.toString());
  }

  @Override
  public void processElement(StreamRecord<Row> change) {
    sum += SqlJobs.term(change.getValue());
  }

  /** Watermarks are counted, not read: an interval join passes each one on, but set back. */
  @Override
  public void processWatermark(Watermark mark) {
    watermarks++;
    if (cuts.isAt(watermarks)) {
      sumAtLastCut = sum;
      cuts.reached(sum);
    }
    // With one value for each watermark, the series is marked exactly at the cuts.
    if (cuts.isAfterFirstLap(watermarks)) {
      Objects.requireNonNull(series).add(sumAtLastCut);
    }
  }
}
