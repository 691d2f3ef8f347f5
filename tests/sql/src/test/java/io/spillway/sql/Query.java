package io.spillway.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;

/** One entry of {@code queries.sql}. */
final class Query {
  private static final String NAME = "-- name: ";
  private static final String SET = "-- set: ";

  final String name;
  final String sql;
  final Configuration options = new Configuration();

  private Query(String entry) {
    String[] nameAndSql = entry.split("\n", 2);
    name = nameAndSql[0];
    sql = nameAndSql[1];
    // Options outlive the query that set them, so each query first turns these off again.
    options.setString("table.exec.mini-batch.enabled", "false");
    options.setString("table.optimizer.multi-join.enabled", "false");
    sql.lines()
        .filter(line -> line.startsWith(SET))
        .map(line -> line.substring(SET.length()).split("=", 2))
        .forEach(option -> options.setString(option[0], option[1]));
  }

  static List<Query> all() throws IOException {
    try (InputStream in = Query.class.getResourceAsStream("/queries.sql")) {
      String[] entries = new String(in.readAllBytes(), UTF_8).split(NAME);
      return Arrays.stream(entries).skip(1).map(Query::new).collect(Collectors.toList());
    }
  }
}
