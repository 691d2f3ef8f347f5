package io.spillway.benchmark.sql;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** What the jobs of all SQL scenarios share. Their rows stay in Flink's internal formats. */
public final class SqlJobs {
  public static final Map<String, String> SETTINGS =
      Map.of(
          "pipeline.object-reuse", "true",
          // By default a window's buffer would be given half, though it holds one short window.
          "taskmanager.memory.managed.consumer-weights", "OPERATOR:1,STATE_BACKEND:15");

  private static final long ODD = 0x5851F42D4C957F2DL;

  private SqlJobs() {}

  /** Returns the text of a resource in the package of {@code owner}. */
  public static String statement(Class<?> owner, String name) {
    try (InputStream in = owner.getResourceAsStream(name + ".sql")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Plans a query, and returns the changes to its result. */
  public static DataStream<Row> changes(StreamTableEnvironment tables, String sql) {
    Table result = tables.sqlQuery(sql);
    DataType internal = result.getResolvedSchema().toPhysicalRowDataType().toInternal();
    return tables.toChangelogStream(result, Schema.newBuilder().fromRowDataType(internal).build());
  }

  /** Returns 1 for a change that adds its row to the result, and -1 for one that retracts it. */
  public static int sign(Row change) {
    return change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER ? 1 : -1;
  }

  /**
   * Returns a change's term in the sum of the hashes of the result's rows. That sum depends neither
   * on the order of the changes nor on rows that were retracted, unless a retraction is wrong.
   */
  public static long term(Row change) {
    long fields = 0;
    for (int field = 0; field < change.getArity(); field++) {
      fields = fields * ODD + Objects.hashCode(change.getField(field));
    }
    return sign(change) * Hashes.of(fields, 0);
  }
}
