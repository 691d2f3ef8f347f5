package io.spillway.batch;

import io.spillway.bridge.NativeLibrary;
import io.spillway.bridge.NativeTuner;
import io.spillway.config.Tuning;
import io.spillway.heap.HeapStatusMonitor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks Rust's tuner. It runs the heap monitor too, which a job on another backend would lack. */
@Internal
public final class TunedSizer implements Sizer {
  private static final Logger LOG = LoggerFactory.getLogger(TunedSizer.class);

  /** The readings after collections tell of pressure, so the periodic ones can be rare. */
  private static final long CHECK_INTERVAL_MS = TimeUnit.HOURS.toMillis(1);

  private final NativeTuner tuner;
  private final SweepGauges gauges;
  private final HeapStatusMonitor.Lease monitor;

  private TunedSizer(NativeTuner tuner, SweepGauges gauges) {
    this.tuner = tuner;
    this.gauges = gauges;
    monitor = HeapStatusMonitor.acquire(CHECK_INTERVAL_MS);
  }

  /** Without the native library, the sizer keeps the whole capacity. */
  public static Sizer open(WriterInitContext context, int capacity, Tuning tuning)
      throws IOException {
    String name = BatchWriter.name(context);
    try {
      NativeLibrary.load(Path.of(System.getProperty("java.io.tmpdir")));
    } catch (NativeLibrary.Unavailable e) {
      LOG.warn(
          "The size stays at {} records for {}, because the tuner's native library cannot load: {}."
              + " It needs a jar for this platform, and a java.io.tmpdir that is writable and not"
              + " mounted noexec. With fixedSize() or an Adjustment, the sink needs no library.",
          capacity,
          name,
          e.problem);
      return lap -> 0;
    }
    SweepGauges gauges = new SweepGauges(BatchWriter.metrics(context));
    return new TunedSizer(new NativeTuner(name, capacity, tuning), gauges);
  }

  @Override
  public int newReserve(Lap lap) {
    boolean pressed = monitor.engine().isHeapPressed();
    int reserve =
        tuner.adjust(lap.bytes, lap.records, lap.nanos, lap.fullRecords, lap.fullNanos, pressed);
    gauges.show(tuner.takeTable());
    return reserve;
  }

  @Override
  public void close() {
    try (monitor) {
      tuner.close();
    }
  }
}
