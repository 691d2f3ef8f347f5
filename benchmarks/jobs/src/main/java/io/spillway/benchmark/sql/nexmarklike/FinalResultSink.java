package io.spillway.benchmark.sql.nexmarklike;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.benchmark.runner.Race;
import io.spillway.benchmark.sql.SqlJobs;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;

/**
 * Adds up the hashes of the result's rows. The last watermark flushes every window and mini-batch,
 * so the sum is then the same on every backend, and the race is over.
 */
final class FinalResultSink extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<Row, Void> {
  static final String SERIES = "result";

  private static final long serialVersionUID = 1L;

  private long rows;
  private long sum;

  @Override
  public void processElement(StreamRecord<Row> change) {
    rows += SqlJobs.sign(change.getValue());
    sum += SqlJobs.term(change.getValue());
  }

  @Override
  public void processWatermark(Watermark mark) {
    if (mark.equals(Watermark.MAX_WATERMARK)) {
      if (rows <= 0) {
        throw new IllegalStateException("The result has " + rows + " rows, so it confirms nothing");
      }
      Checksum checksum = new Checksum(SERIES);
      checksum.add(rows);
      checksum.add(sum);
      Race.finish();
    }
  }
}
