package io.spillway.jobs.orders;

import io.spillway.BatchSender;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Writes orders, each a number and an item, to a PostgreSQL table. */
public final class OrderSender implements BatchSender<Tuple2<Long, String>> {
  private static final long serialVersionUID = 1L;

  /** An order may come again after a retry or a failover. */
  private static final String UPSERT =
      "INSERT INTO orders VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET item = excluded.item";

  private final String url;
  private transient volatile @Nullable Connection connection;

  /** Creates a sender for the database at a JDBC URL. */
  public OrderSender(String url) {
    this.url = url;
  }

  /** Creates the table, unless it exists. */
  public static void createTable(String url) throws SQLException {
    try (Connection once = DriverManager.getConnection(url);
        Statement create = once.createStatement()) {
      create.execute("CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, item text)");
    }
  }

  @Override
  public void send(List<Tuple2<Long, String>> orders) throws SQLException {
    Connection database = connect();
    try (PreparedStatement upsert = database.prepareStatement(UPSERT)) {
      for (Tuple2<Long, String> order : orders) {
        upsert.setLong(1, order.f0);
        upsert.setString(2, order.f1);
        upsert.addBatch();
      }
      upsert.executeBatch();
      database.commit();
    } catch (SQLException e) {
      // So that the retry has a new connection.
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(connection);
    connection = null;
  }

  private Connection connect() throws SQLException {
    Connection open = connection;
    if (open == null) {
      open = DriverManager.getConnection(url);
      connection = open;
      open.setAutoCommit(false);
    }
    return open;
  }
}
