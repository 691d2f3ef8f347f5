package io.spillway.benchmark.batching;

import io.spillway.BatchSender;
import io.spillway.BatchingSink;
import io.spillway.benchmark.runner.Checksum;
import io.spillway.benchmark.runner.MeteredSource;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.orders.Orders;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Writes the same orders over and over, as fast as a batching sink takes them. */
final class SinkWorkload implements Workload {
  private final Supplier<BatchSender<Tuple2<Long, String>>> destination;
  private final UnaryOperator<BatchingSink.Builder<Tuple2<Long, String>>> sizing;

  SinkWorkload(
      Supplier<BatchSender<Tuple2<Long, String>>> destination,
      UnaryOperator<BatchingSink.Builder<Tuple2<Long, String>>> sizing) {
    this.destination = destination;
    this.sizing = sizing;
  }

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    int keys = sizes.keys;
    MeteredSource<Tuple2<Long, String>> source =
        new MeteredSource<>(
            (subtask, subtasks) ->
                (step, output) -> {
                  output.collect(Orders.order(step % keys * subtasks + subtask));
                  return true;
                });
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "Orders", Orders.TYPE)
        .sinkTo(sizing.apply(BatchingSink.builder(new Checked(destination.get()))).build());
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return 0;
  }

  @SuppressWarnings("NullAway.Init") // It is opened before any batch comes.
  private static final class Checked implements BatchSender<Tuple2<Long, String>> {
    private static final long serialVersionUID = 1L;

    private final BatchSender<Tuple2<Long, String>> sender;
    private transient Checksum checksum;

    Checked(BatchSender<Tuple2<Long, String>> sender) {
      this.sender = sender;
    }

    @Override
    public void open(WriterInitContext context) throws Exception {
      checksum = new Checksum("slot-" + context.getTaskInfo().getIndexOfThisSubtask());
      sender.open(context);
    }

    @Override
    public void send(List<Tuple2<Long, String>> orders) throws Exception {
      sender.send(orders);
      orders.forEach(order -> checksum.add(order.f0));
    }

    @Override
    public void close() throws Exception {
      sender.close();
    }
  }
}
