package io.spillway.benchmark.sql.nexmarklike;

import io.spillway.benchmark.sql.SqlJobs;
import java.util.Locale;

/**
 * The queries, numbered as those of the Nexmark suite whose use of state they follow. Each one's
 * text is in the resource of its name.
 */
enum Query {
  Q4("an average over a join", 6_000_000),
  Q7("a join with a window's maximum", 4_000_000),
  Q9("Top-1 over a join", 4_000_000),
  Q16("distinct counts with filters", 3_000_000),
  Q18("deduplication", 6_000_000),
  Q19("Top-10", 6_000_000),
  Q20("a join with a filter", 4_000_000);

  final String title;

  /** Enough to keep hashmap busy for about 15 s on two cores, and few enough for its heap. */
  final int events;

  Query(String title, int events) {
    this.title = title;
    this.events = events;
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
