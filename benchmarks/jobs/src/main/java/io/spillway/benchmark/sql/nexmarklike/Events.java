package io.spillway.benchmark.sql.nexmarklike;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.apache.flink.table.api.DataTypes.TIMESTAMP;

import io.spillway.benchmark.sql.Hashes;
import io.spillway.benchmark.sql.Text;
import java.io.Serializable;
import java.util.SplittableRandom;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;

/**
 * The events of an auction site that keeps growing, each a pure function of the seed and its
 * position, which is also its time in milliseconds.
 *
 * <p>The stream is made of blocks. In each, one person joins, three auctions open and 46 bids are
 * made. Ids rise, and bids go to recent ids, so old state is kept but seldom used.
 */
final class Events implements Serializable {
  static final DataType AUCTION =
      ROW(
          FIELD("id", BIGINT()),
          FIELD("seller", BIGINT()),
          FIELD("category", INT()),
          FIELD("reserve", BIGINT()),
          FIELD("title", STRING()),
          FIELD("description", STRING()),
          FIELD("closes", TIMESTAMP(3)),
          FIELD("ts", TIMESTAMP(3)));
  static final DataType BID =
      ROW(
          FIELD("auction", BIGINT()),
          FIELD("bidder", BIGINT()),
          FIELD("price", BIGINT()),
          FIELD("channel", STRING()),
          FIELD("url", STRING()),
          FIELD("note", STRING()),
          FIELD("ts", TIMESTAMP(3)),
          FIELD("serial", BIGINT()));

  private static final long serialVersionUID = 1L;

  private static final int AUCTIONS_PER_BLOCK = 3;
  private static final int BLOCK = AUCTIONS_PER_BLOCK + 46;

  /** One id in so many is hot, until the next such id exists. */
  private static final int IDS_PER_HOT_ID = 100;

  private static final int RECENT_AUCTIONS = 100;
  private static final int RECENT_PEOPLE = 1_000;
  private static final int HOT_AUCTION_PERCENT = 50;
  private static final int HOT_PERSON_PERCENT = 75;
  private static final int HOT_CHANNEL_PERCENT = 50;
  private static final int HOT_CHANNELS = 4;
  private static final int CHANNELS = 10_000;
  private static final int CATEGORIES = 5;
  private static final int LOWEST_PRICE = 100;
  private static final int PRICE_DECADES = 6;

  /** On average an auction is open while it is recent, so some of its bids come too late. */
  private static final int LONGEST_AUCTION_MILLIS =
      2 * RECENT_AUCTIONS * BLOCK / AUCTIONS_PER_BLOCK;

  private final long seed;

  Events(long seed) {
    this.seed = seed;
  }

  static boolean isAuction(long position) {
    return position % BLOCK < AUCTIONS_PER_BLOCK;
  }

  /** Returns a row of {@link #AUCTION} or of {@link #BID}. */
  RowData at(long position) {
    SplittableRandom random = new SplittableRandom(Hashes.of(seed, position));
    return isAuction(position) ? auction(position, random) : bid(position, random);
  }

  private static RowData auction(long position, SplittableRandom random) {
    return GenericRowData.of(
        position / BLOCK * AUCTIONS_PER_BLOCK + position % BLOCK,
        person(position, random),
        random.nextInt(CATEGORIES),
        price(random),
        Text.slice(20, random.nextLong()),
        Text.slice(256, random.nextLong()),
        TimestampData.fromEpochMillis(position + 1 + random.nextInt(LONGEST_AUCTION_MILLIS)),
        TimestampData.fromEpochMillis(position));
  }

  private static RowData bid(long position, SplittableRandom random) {
    long auctions = (position / BLOCK + 1) * AUCTIONS_PER_BLOCK;
    return GenericRowData.of(
        recentId(auctions, RECENT_AUCTIONS, HOT_AUCTION_PERCENT, random),
        person(position, random),
        price(random),
        channel(random),
        Text.slice(50, random.nextLong()),
        Text.slice(60, random.nextLong()),
        TimestampData.fromEpochMillis(position),
        position);
  }

  private static long person(long position, SplittableRandom random) {
    return recentId(position / BLOCK + 1, RECENT_PEOPLE, HOT_PERSON_PERCENT, random);
  }

  /** Picks the hot one of the ids below {@code count}, or any of the latest. */
  private static long recentId(long count, int recent, int hotPercent, SplittableRandom random) {
    long newest = count - 1;
    return random.nextInt(100) < hotPercent
        ? newest - newest % IDS_PER_HOT_ID
        : newest - random.nextLong(Math.min(count, recent));
  }

  /** Each power of ten is as likely as the next. */
  private static long price(SplittableRandom random) {
    return (long) (LOWEST_PRICE * StrictMath.pow(10, random.nextDouble(PRICE_DECADES)));
  }

  private static StringData channel(SplittableRandom random) {
    int among = random.nextInt(100) < HOT_CHANNEL_PERCENT ? HOT_CHANNELS : CHANNELS;
    return StringData.fromString("site-" + random.nextInt(among));
  }
}
