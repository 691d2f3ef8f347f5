package io.spillway.benchmark.sql.nexmarklike;

import io.spillway.benchmark.sql.SqlJobs;
import java.util.Locale;

/**
 * The queries, numbered as those of the Nexmark suite whose use of state they follow. Each one's
 * text is in the resource of its name.
 */
enum Query {
  Q4("an average over a join"),
  Q7("a join with a window's maximum"),
  Q9("Top-1 over a join"),
  Q16("distinct counts with filters"),
  Q18("deduplication"),
  Q19("Top-10"),
  Q20("a join with a filter");

  final String title;

  Query(String title) {
    this.title = title;
  }

  /** Tells whether the query has a regular join, which keeps every bid. */
  boolean joins() {
    return this == Q4 || this == Q7 || this == Q9 || this == Q20;
  }

  String sql() {
    return SqlJobs.statement(Query.class, toString());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
