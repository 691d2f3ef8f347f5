package io.spillway.batch;

import org.apache.flink.annotation.Internal;

/** The sums of one turn of the ring. It ends with a batch, so that no send is split between two. */
@Internal
public final class Lap {
  public final long number;
  public final int reserve;
  public long nanos;
  public long bytes;
  public long records;

  /** Of the full batches alone. */
  long fullNanos;

  long fullRecords;

  Lap(long number, int reserve) {
    this.number = number;
    this.reserve = reserve;
  }

  void add(Batch<?> batch, long batchNanos) {
    nanos += batchNanos;
    bytes += batch.bytes;
    records += batch.records.size();
    if (batch.full) {
      fullNanos += batchNanos;
      fullRecords += batch.records.size();
    }
  }
}
