package io.spillway.conformance;

import io.spillway.BatchSender;
import io.spillway.BatchingSink;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.typeutils.base.array.IntPrimitiveArraySerializer;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.streaming.runtime.tasks.StreamTaskActionExecutor;
import org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * A batching sink's writer, with the test's thread as its task's. Records are numbers, which reach
 * the writer in one array that is reused. Unless a test says otherwise, they linger for good.
 */
final class SinkSubtask implements AutoCloseable {
  final Gauges gauges = new Gauges();
  final SinkWriterMetricGroup metrics = UnregisteredMetricsGroup.createSinkWriterMetricGroup();
  final MailboxExecutorImpl mailbox =
      new MailboxExecutorImpl(new TaskMailboxImpl(), 0, StreamTaskActionExecutor.IMMEDIATE);

  /** Every attempt to send, from its start. */
  final BlockingQueue<List<Integer>> attempts = new LinkedBlockingQueue<>();

  final CountDownLatch senderClosed = new CountDownLatch(1);
  final SinkWriter<int[]> writer;

  private final ThrowingConsumer<SinkSubtask, Exception> destination;
  private final int[] reused = new int[1];

  SinkSubtask(UnaryOperator<BatchingSink.Builder<int[]>> settings) throws Exception {
    this(settings, subtask -> {});
  }

  /** {@code destination} runs in each send. */
  SinkSubtask(
      UnaryOperator<BatchingSink.Builder<int[]>> settings,
      ThrowingConsumer<SinkSubtask, Exception> destination)
      throws Exception {
    this.destination = destination;
    BatchingSink.Builder<int[]> builder = BatchingSink.builder(new Sender(this));
    writer = settings.apply(builder.linger(Duration.ofDays(1))).build().createWriter(context());
  }

  /** Writes the numbers from {@code from} to before {@code to}. */
  void write(int from, int to) throws Exception {
    for (int number = from; number < to; number++) {
      reused[0] = number;
      writer.write(reused, null);
    }
  }

  void flush() throws Exception {
    writer.flush(false);
  }

  @Override
  public void close() throws Exception {
    writer.close();
  }

  /** A proxy, because the interfaces' methods differ between versions of Flink. */
  WriterInitContext context() {
    SinkWriterMetricGroup group =
        proxy(
            SinkWriterMetricGroup.class,
            (self, method, args) ->
                method.invoke(method.getName().equals("addGroup") ? gauges : metrics, args));
    Map<String, Object> answers =
        Map.of(
            "getTaskInfo",
            new TaskInfoImpl("Test", 1, 0, 1, 0),
            "getMailboxExecutor",
            mailbox,
            "metricGroup",
            group,
            "isObjectReuseEnabled",
            true,
            "createInputSerializer",
            IntPrimitiveArraySerializer.INSTANCE);
    return proxy(WriterInitContext.class, (self, method, args) -> answers.get(method.getName()));
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static final class Sender implements BatchSender<int[]> {
    private static final long serialVersionUID = 1L;

    private final transient SinkSubtask subtask;

    Sender(SinkSubtask subtask) {
      this.subtask = subtask;
    }

    @Override
    public void send(List<int[]> batch) throws Exception {
      subtask.attempts.add(batch.stream().map(record -> record[0]).collect(Collectors.toList()));
      subtask.destination.accept(subtask);
    }

    @Override
    public void close() {
      subtask.senderClosed.countDown();
    }
  }
}
