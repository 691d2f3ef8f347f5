package io.spillway.batch;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subtask of the batching sink, and the thread of its {@link Courier}.
 *
 * @param <T> the type of the records
 */
@Internal
public final class BatchWriter<T> implements SinkWriter<T> {
  private static final Logger LOG = LoggerFactory.getLogger(BatchWriter.class);

  /** How long closing waits for a send that has been interrupted. */
  private static final long PATIENCE_MS = 1000;

  private final BatchQueue<T> queue;
  private final Courier<T> courier;
  private final Thread thread;
  private final ToLongFunction<T> weigher;
  private final Sizer sizer;
  private final AutoCloseable closeSender;

  /** Null unless the job reuses its objects. */
  private final @Nullable TypeSerializer<T> copier;

  private BatchWriter(
      WriterInitContext context,
      Limits limits,
      ToLongFunction<T> weigher,
      Sizer sizer,
      ThrowingConsumer<List<T>, Exception> sender,
      AutoCloseable closeSender) {
    this.weigher = weigher;
    this.sizer = sizer;
    this.closeSender = closeSender;
    copier = context.isObjectReuseEnabled() ? context.createInputSerializer() : null;
    queue = new BatchQueue<>(limits);
    courier = new Courier<>(name(context), limits, sizer, sender, context.metricGroup());
    MailboxExecutor mailbox = context.getMailboxExecutor();
    thread = daemon(() -> serve(mailbox), "Sender of " + name(context));
  }

  /** The writer takes over the sizer and the sender. */
  public static <T> BatchWriter<T> start(
      WriterInitContext context,
      Limits limits,
      ToLongFunction<T> weigher,
      Sizer sizer,
      ThrowingConsumer<List<T>, Exception> sender,
      AutoCloseable closeSender) {
    BatchWriter<T> writer = new BatchWriter<>(context, limits, weigher, sizer, sender, closeSender);
    MetricGroup gauges = metrics(context);
    gauges.gauge("batchSize", (Gauge<Long>) () -> (long) writer.queue.usableSize());
    gauges.gauge("lastBatchRecords", (Gauge<Long>) () -> writer.courier.lastBatchRecords);
    context.metricGroup().setCurrentSendTimeGauge(() -> writer.courier.lastSendMs);
    writer.thread.start();
    LOG.info("Batching began for {}: the size is {} records", name(context), limits.capacity);
    return writer;
  }

  static String name(WriterInitContext context) {
    return "the sink in " + context.getTaskInfo().getTaskNameWithSubtasks();
  }

  static MetricGroup metrics(WriterInitContext context) {
    return context.metricGroup().addGroup("spillway");
  }

  @Override
  public void write(T record, Context context) throws IOException, InterruptedException {
    T own = copier == null ? record : copier.copy(record);
    long bytes = weigher.applyAsLong(own);
    if (bytes < 0) {
      throw new IllegalArgumentException(
          "The batching sink's bytesOf returned " + bytes + ". Return zero or more.");
    }
    queue.put(own, bytes);
  }

  @Override
  public void flush(boolean endOfInput) throws IOException, InterruptedException {
    queue.flush();
  }

  /** Drops what is unsent. That is nothing after the last flush, and is replayed otherwise. */
  @Override
  public void close() throws IOException {
    courier.dismissed = true;
    thread.interrupt();
    try (sizer) {
      awaitThread();
      if (thread.isAlive()) {
        LOG.warn(
            "The thread '{}' is still in a send, and is left behind while its sender is closed."
                + " Give the sender's calls a timeout.",
            thread.getName());
        // Closing may block on the send's locks, and Flink ends a TaskManager whose task hangs.
        daemon(() -> IOUtils.closeQuietly(closeSender), "Closing " + thread.getName()).start();
      } else {
        closeSender.close();
      }
    } catch (Exception e) {
      throw new IOException("The batching sink's sender could not close: " + e, e);
    }
  }

  private void awaitThread() {
    boolean cancelled = Thread.interrupted();
    try {
      thread.join(PATIENCE_MS);
    } catch (InterruptedException e) {
      cancelled = true;
    }
    if (cancelled) {
      Thread.currentThread().interrupt();
    }
  }

  private void serve(MailboxExecutor mailbox) {
    try {
      courier.serve(queue);
    } catch (Throwable e) {
      queue.fail(e);
      if (!courier.dismissed) {
        failTask(mailbox);
      }
    }
  }

  /** An idle task would not notice until its next record or checkpoint. */
  private void failTask(MailboxExecutor mailbox) {
    try {
      mailbox.execute(queue::throwIfFailed, "Failure of the batching sink");
    } catch (RejectedExecutionException e) {
      LOG.debug("The task is ending already.", e);
    }
  }

  private static Thread daemon(Runnable task, String name) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }
}
