package io.spillway.jobs.orders;

import io.spillway.BatchingSink;
import io.spillway.jobs.harness.Arguments;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Postgres;
import io.spillway.jobs.harness.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** An example of the batching sink, which writes orders to PostgreSQL. It runs on hashmap. */
public final class Orders {
  public static final TypeInformation<Tuple2<Long, String>> TYPE =
      Types.TUPLE(Types.LONG, Types.STRING);

  private static final int ITEM_LETTERS = 64;
  private static final int MANAGED_MEGABYTES = 16;

  private Orders() {}

  /** Writes to the database that {@code --url} names, or else to a server of its own. */
  public static void main(String[] args) throws Exception {
    Arguments arguments = new Arguments(List.of("url", "orders"), args);
    int count = arguments.positive("orders").orElse(2_000_000);
    if (arguments.text("url").isPresent()) {
      write(count, arguments.text("url").get(), arguments.flinkSettings());
    } else {
      try (Postgres server = Postgres.start()) {
        write(count, server.url(), arguments.flinkSettings());
      }
    }
  }

  /** Returns the order with this number. */
  public static Tuple2<Long, String> order(long number) {
    return Tuple2.of(number, Words.spell(number, ITEM_LETTERS));
  }

  /** Starts the job in this JVM, with its gate closed. */
  static EmbeddedJob embed(
      long count, BatchingSink<Tuple2<Long, String>> sink, Map<String, String> settings)
      throws Exception {
    return EmbeddedJob.start(
        Backend.HASHMAP,
        MANAGED_MEGABYTES,
        settings,
        env ->
            env.fromSource(
                    new GatedSource<>(count, Orders::order),
                    WatermarkStrategy.noWatermarks(),
                    "Orders",
                    TYPE)
                .sinkTo(sink));
  }

  private static void write(int count, String url, Map<String, String> changes) throws Exception {
    Map<String, String> settings = new HashMap<>(changes);
    settings.putIfAbsent("execution.checkpointing.interval", "10 s");
    OrderSender.createTable(url);
    try (EmbeddedJob job =
        embed(count, BatchingSink.builder(new OrderSender(url)).build(), settings)) {
      job.finish();
    }
    System.out.printf("Wrote %d orders.%n", count);
  }
}
