package io.spillway.benchmark.sql.uniform;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.apache.flink.table.api.DataTypes.TIMESTAMP;

import java.util.Locale;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.DataType;

/** The kinds of events, each of which has a table. */
enum Kind {
  /** A seller saves their profile. */
  PERSON,
  /** A seller publishes or revises a listing. */
  AUCTION,
  /** Someone bids. Most bidders have no profile. */
  BID;

  /** The column of every table that has the event time. */
  static final String TIME = "ts";

  String table() {
    return name().toLowerCase(Locale.ROOT) + "s";
  }

  /** Returns the type of the rows that {@link Generator} makes. */
  InternalTypeInfo<RowData> rowType() {
    return InternalTypeInfo.of(columns().getLogicalType());
  }

  private DataType columns() {
    switch (this) {
      case PERSON:
        return ROW(
            FIELD("id", BIGINT()),
            FIELD("name", STRING()),
            FIELD("address", STRING()),
            FIELD("about", STRING()),
            FIELD(TIME, TIMESTAMP(3)));
      case AUCTION:
        return ROW(
            FIELD("id", BIGINT()),
            FIELD("seller", BIGINT()),
            FIELD("category", INT()),
            FIELD("reserve", BIGINT()),
            FIELD("title", STRING()),
            FIELD("description", STRING()),
            FIELD(TIME, TIMESTAMP(3)));
      default:
        return ROW(
            FIELD("auction", BIGINT()),
            FIELD("bidder", BIGINT()),
            FIELD("visitor", BIGINT()),
            FIELD("price", BIGINT()),
            FIELD("channel", INT()),
            FIELD("url", STRING()),
            FIELD("agent", STRING()),
            FIELD(TIME, TIMESTAMP(3)));
    }
  }
}
