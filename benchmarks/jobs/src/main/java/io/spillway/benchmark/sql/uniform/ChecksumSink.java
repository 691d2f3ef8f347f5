package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.runner.Checksum;
import java.util.Objects;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Adds up the hashes of the rows in the table that a changelog describes. The sum depends neither
 * on the order of the changes nor on rows that were retracted, unless a retraction is wrong.
 */
final class ChecksumSink extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<Row, Void> {
  private static final long serialVersionUID = 1L;
  private static final long ODD = 0x5851F42D4C957F2DL;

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
    Row row = change.getValue();
    long fields = 0;
    for (int field = 0; field < row.getArity(); field++) {
      fields = fields * ODD + Objects.hashCode(row.getField(field));
    }
    boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
    sum += (adds ? 1 : -1) * Hashes.of(fields, 0);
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
