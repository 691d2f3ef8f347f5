package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.sql.SqlJobs;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;

/** The queries. Each one's text is in the resource of its name. */
enum Query {
  GROUP_AGGREGATE(420),
  DISTINCT(420),
  DEDUPLICATE(535),
  TOP_N(390),
  JOIN(335),
  INTERVAL_JOIN(730),
  TUMBLE(550),
  HOP(615),
  SESSION(495);

  private static final int WINDOWS_PER_LAP = 40;

  /** The live heap that the state takes on hashmap, divided by the events of a lap. */
  private final int heapBytesPerEvent;

  Query(int heapBytesPerEvent) {
    this.heapBytesPerEvent = heapBytesPerEvent;
  }

  /** Returns the kinds of events that the query reads. */
  EnumSet<Kind> inputs() {
    switch (this) {
      case JOIN:
        return EnumSet.of(Kind.AUCTION, Kind.PERSON);
      case INTERVAL_JOIN:
        return EnumSet.of(Kind.AUCTION, Kind.BID);
      default:
        return EnumSet.of(Kind.BID);
    }
  }

  /**
   * Tells whether the query waits a lap for stragglers. Its windows can then be short and fire at a
   * steady rate, while many of them are open. One long window would alternate between filling and
   * firing, and a run that is bounded by time would measure either.
   */
  boolean hasStragglers() {
    return this == TUMBLE || this == HOP;
  }

  /** Returns the length of a lap that gives state of this size, as objects on the heap. */
  int lapFor(int stateMegabytes) {
    return Generator.lapNear(Math.toIntExact(((long) stateMegabytes << 20) / heapBytesPerEvent));
  }

  /** Returns the statement, with its windows and intervals fitted to the length of a lap. */
  String sql(int lap) {
    return SqlJobs.statement(Query.class, toString())
        .replace("${lap}", interval(Duration.ofMillis(lap)))
        .replace("${window}", interval(Duration.ofMillis(lap / WINDOWS_PER_LAP)))
        .replace("${two_windows}", interval(Duration.ofMillis(lap / WINDOWS_PER_LAP * 2L)));
  }

  private static String interval(Duration length) {
    return String.format(
        Locale.ROOT,
        "INTERVAL '%d %02d:%02d:%02d.%03d' DAY TO SECOND",
        length.toDaysPart(),
        length.toHoursPart(),
        length.toMinutesPart(),
        length.toSecondsPart(),
        length.toMillisPart());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
