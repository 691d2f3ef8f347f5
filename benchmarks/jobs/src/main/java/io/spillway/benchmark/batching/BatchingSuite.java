package io.spillway.benchmark.batching;

import static io.spillway.benchmark.runner.Contender.SPILLWAY;

import io.spillway.BatchSender;
import io.spillway.benchmark.runner.Benchmark;
import io.spillway.benchmark.runner.Goal;
import io.spillway.benchmark.runner.Results;
import io.spillway.benchmark.runner.Scenario;
import io.spillway.benchmark.runner.SizeSweep;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Suite;
import io.spillway.benchmark.runner.SweepChart;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.harness.Postgres;
import io.spillway.jobs.orders.OrderSender;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.util.function.FunctionUtils;

/** The batching sink at fixed sizes and under the tuner. */
public final class BatchingSuite implements Suite {
  /** Halfway between two of the tuner's first sizes, where these are the furthest from it. */
  private static final int MODEL_BEST = 360;

  private static final SizeSweep MODEL =
      new SizeSweep("model", "Sink, modelled server", List.of(16, 64, 180, MODEL_BEST, 1024, 4096));
  private static final SizeSweep POSTGRES =
      new SizeSweep("postgres", "Sink, PostgreSQL", List.of(1, 16, 128, 1024, 4096));

  private static final Sizes ORDERS = new Sizes(10_000, 256, 256, 16);

  private static final int WARM_UP_SECONDS = 3;
  private static final int SEARCH_SECONDS = 15;
  private static final int TIMED_SECONDS = 5;

  /** Creates the suite. */
  public BatchingSuite() {}

  /** Takes the options of {@link Benchmark}. */
  public static void main(String[] args) throws Exception {
    Benchmark.run(new BatchingSuite(), args);
  }

  @Override
  public List<Scenario> scenarios() {
    List<Scenario> all = new ArrayList<>();
    addSink(all, MODEL, () -> BatchingSuite::waitLikeAServer);
    addSink(all, POSTGRES, FunctionUtils.uncheckedSupplier(BatchingSuite::startPostgres));
    return all;
  }

  @Override
  public List<Goal> goals() {
    List<Goal> goals = new ArrayList<>();
    for (SizeSweep sink : List.of(MODEL, POSTGRES)) {
      goals.add(
          Goal.atMost(
              0.5,
              sink.title + ": the worst size over the best",
              results -> sink.worstRate(results) / sink.bestRate(results)));
      goals.add(
          Goal.atLeast(
              0.95,
              sink.title + ": the automatic size over the best",
              results -> results.rate(sink.automatic(), SPILLWAY) / sink.bestRate(results)));
    }
    return goals;
  }

  @Override
  public String chart(List<Scenario> shown, Results results) {
    return SweepChart.draw(List.of(MODEL, POSTGRES), results);
  }

  private static void addSink(
      List<Scenario> all,
      SizeSweep sweep,
      Supplier<BatchSender<Tuple2<Long, String>>> destination) {
    for (int size : sweep.sizes) {
      Workload workload = new SinkWorkload(destination, sink -> sink.maxRecords(size).fixedSize());
      all.add(fixed(sweep, size, workload).build());
    }
    all.add(automatic(sweep, new SinkWorkload(destination, sink -> sink)).build());
  }

  private static Scenario.Builder fixed(SizeSweep sweep, int size, Workload work) {
    return Scenario.of(sweep.fixed(size), sweep.title + ", size " + size, work, ORDERS)
        .seconds(WARM_UP_SECONDS, TIMED_SECONDS);
  }

  private static Scenario.Builder automatic(SizeSweep sweep, Workload work) {
    return Scenario.of(sweep.automatic(), sweep.title + ", automatic", work, ORDERS)
        .seconds(SEARCH_SECONDS, TIMED_SECONDS);
  }

  /** A round trip of a millisecond, and a cost that grows with the square of the batch. */
  private static void waitLikeAServer(List<?> batch) {
    double load = (double) batch.size() / MODEL_BEST;
    LockSupport.parkNanos((long) (1e6 * (1 + load * load)));
  }

  /** The server ends with the trial's JVM. */
  private static BatchSender<Tuple2<Long, String>> startPostgres() throws Exception {
    String url = Postgres.start().url();
    OrderSender.createTable(url);
    return new OrderSender(url);
  }
}
