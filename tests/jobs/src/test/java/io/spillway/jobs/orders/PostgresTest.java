package io.spillway.jobs.orders;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.BatchingSink;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Postgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.java.tuple.Tuple2;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The example job loses its connection and then its task, and no row. */
class PostgresTest {
  @Test
  void everyRowIsThereAfterAFailover() throws Exception {
    failOver("classpath.current");
  }

  @Test
  void andSoItIsOnTheOldestFlink() throws Exception {
    failOver("classpath.oldest");
  }

  @Test
  @Tag("versions")
  void andOnTheFlinkThatTheBuildChooses() throws Exception {
    failOver("classpath.job");
  }

  private static void failOver(String classPath) throws Exception {
    Fork job = Fork.java(Fork.property(classPath), 128, Scenario.class).assertSuccess();
    assertThat(job.output).containsSubsequence("Retry 1 of 3", "Failing on purpose");
  }

  static final class Scenario {
    // No batch ends at any of these.
    private static final long CHECKPOINT = 10_001;
    private static final long FAILURE = 20_002;
    private static final long END = 30_003;

    private static final Map<String, String> SETTINGS =
        Map.of(
            "execution.checkpointing.interval", "10000 d",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.attempts", "1",
            "restart-strategy.fixed-delay.delay", "10 ms");

    public static void main(String[] args) throws Exception {
      try (Postgres server = Postgres.start();
          Connection database = DriverManager.getConnection(server.url());
          Statement sql = database.createStatement()) {
        OrderSender.createTable(server.url());
        BatchingSink<Tuple2<Long, String>> sink =
            BatchingSink.builder(new OrderSender(server.url()))
                .linger(Duration.ofDays(1))
                .retries(3, Duration.ofMillis(10))
                .build();
        try (EmbeddedJob job = Orders.embed(END, sink, SETTINGS)) {
          job.runTo(CHECKPOINT, PATIENCE);
          job.checkpoint().get();
          assertOrders(sql, CHECKPOINT);

          sql.execute(
              "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                  + " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()");
          job.gate().failAt(FAILURE);
          job.await("a restart", PATIENCE, reading -> job.gate().starts().size() > 1);
          job.finish();
          assertThat(job.gate().starts()).containsExactly(0L, CHECKPOINT);
        }
        assertOrders(sql, END);
      }
    }

    private static void assertOrders(Statement sql, long count) throws SQLException {
      long found = 0;
      try (ResultSet rows = sql.executeQuery("SELECT id, item FROM orders ORDER BY id")) {
        while (rows.next()) {
          assertThat(Tuple2.of(rows.getLong(1), rows.getString(2)))
              .isEqualTo(Orders.order(found++));
        }
      }
      assertThat(found).isEqualTo(count);
    }
  }
}
