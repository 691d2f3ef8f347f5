package io.spillway.bridge;

import io.spillway.config.Tuning;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** Rust's tuner for one ring. Any thread may use it. */
@Internal
public final class NativeTuner implements AutoCloseable {
  private final Handle handle;

  public NativeTuner(String name, int capacity, Tuning tuning) {
    handle = new Handle(Native.openTuner(name, capacity, tuning.fields()), Native::closeTuner);
  }

  /** Takes a lap, as {@code tuning::Lap} describes it, and returns the next reserve. */
  public synchronized int adjust(
      long bytes, long records, long nanos, long fullRecords, long fullNanos, boolean heapPressed) {
    long[] lap = {bytes, records, nanos, fullRecords, fullNanos};
    return Native.endLap(handle.get(), lap, heapPressed);
  }

  /** Empty unless a sweep has ended since the last call. */
  public synchronized List<Row> takeTable() {
    long[] fields = Native.takeTable(handle.get());
    List<Row> rows = new ArrayList<>();
    for (int at = 0; at < fields.length; at += 3) {
      rows.add(new Row(fields[at], fields[at + 1], fields[at + 2]));
    }
    return rows;
  }

  @Override
  public synchronized void close() {
    handle.close();
  }

  /** One size's records per second. */
  public static final class Row {
    public final long size;
    public final double mean;
    public final double variance;

    private Row(long size, long meanBits, long varianceBits) {
      this.size = size;
      mean = Double.longBitsToDouble(meanBits);
      variance = Double.longBitsToDouble(varianceBits);
    }
  }
}
