package io.spillway.batch;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.util.function.ThrowingConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends one batch after another, tries failed ones again, and times the laps. */
final class Courier<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
  private static final int MAX_DOUBLINGS = 5;

  private final String name;
  private final Limits limits;
  private final Sizer sizer;
  private final ThrowingConsumer<List<T>, Exception> sender;
  private final SinkWriterMetricGroup metrics;

  /** The sender may swallow an interruption, so that alone would not do. */
  volatile boolean dismissed;

  volatile long lastBatchRecords;
  volatile long lastSendMs;

  Courier(
      String name,
      Limits limits,
      Sizer sizer,
      ThrowingConsumer<List<T>, Exception> sender,
      SinkWriterMetricGroup metrics) {
    this.name = name;
    this.limits = limits;
    this.sizer = sizer;
    this.sender = sender;
    this.metrics = metrics;
  }

  /** Runs until it is dismissed, or a batch cannot be sent. */
  void serve(BatchQueue<T> queue) throws IOException, InterruptedException {
    Lap lap = new Lap(1, 0);
    while (!dismissed) {
      Batch<T> batch = queue.take();
      long startNanos = System.nanoTime();
      send(batch.records);
      long nanos = System.nanoTime() - startNanos;

      metrics.getNumRecordsSendCounter().inc(batch.records.size());
      metrics.getNumBytesSendCounter().inc(batch.bytes);
      lastBatchRecords = batch.records.size();
      lastSendMs = TimeUnit.NANOSECONDS.toMillis(nanos);
      lap.add(batch, nanos);
      if (lap.records >= limits.capacity) {
        lap = next(lap);
      }
      queue.sent(lap.reserve);
    }
  }

  private Lap next(Lap ended) {
    int reserve = sizer.newReserve(ended);
    LOG.debug(
        "Lap {} of {}: {} records, {} bytes, {} ns, reserve {} of {}. The size is now {}",
        ended.number,
        name,
        ended.records,
        ended.bytes,
        ended.nanos,
        ended.reserve,
        limits.capacity,
        limits.capacity - reserve);
    return new Lap(ended.number + 1, reserve);
  }

  private void send(List<T> records) throws IOException, InterruptedException {
    for (int retry = 0; ; retry++) {
      try {
        sender.accept(records);
        return;
      } catch (Exception e) {
        metrics.getNumRecordsSendErrorsCounter().inc(records.size());
        if (retry == limits.retries || dismissed) {
          throw new IOException(
              String.format(
                  "A batch of %d records could not be sent in %d attempts: %s. No checkpoint has"
                      + " passed them, so a restart sends them again. To outlast a longer outage,"
                      + " raise the sink's retries.",
                  records.size(), retry + 1L, e),
              e);
        }
        // A double cannot overflow.
        long waitNanos =
            (long) Math.scalb((double) limits.firstWaitNanos, Math.min(retry, MAX_DOUBLINGS));
        LOG.warn(
            "A send of {} records failed for {}: {}. Retry {} of {} is in {} ms",
            records.size(),
            name,
            e.toString(),
            retry + 1,
            limits.retries,
            TimeUnit.NANOSECONDS.toMillis(waitNanos));
        TimeUnit.NANOSECONDS.sleep(waitNanos);
      }
    }
  }
}
