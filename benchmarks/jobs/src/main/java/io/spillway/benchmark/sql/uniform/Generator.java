package io.spillway.benchmark.sql.uniform;

import io.spillway.benchmark.sql.Hashes;
import io.spillway.benchmark.sql.Text;
import java.io.Serializable;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;

/**
 * The events of an auction site, each a pure function of the seed and its position.
 *
 * <p>The stream is made of laps. An event's kind and keys come from its card in a {@link Deck}, so
 * every lap has the same keys in another order, and a query's state is complete after the first.
 * Times, prices and descriptions come from the position, so values keep changing. So does a bid's
 * visitor, the key of the windows, which then open and close at an even rate throughout a lap.
 */
final class Generator implements Serializable {
  /** A lap is a multiple of this, so that it is made of whole hands and windows. */
  static final int LAP_UNIT = 2_000;

  /** Every auction gets this many bids in a lap. The others go mostly to popular auctions. */
  static final int SURE_BIDS = 3;

  private static final long serialVersionUID = 1L;

  // A hand is a run of cards: one person, then auctions, then bids.
  private static final int AUCTIONS_PER_HAND = 3;
  private static final int BIDS_PER_HAND = 16;
  private static final int HAND = 1 + AUCTIONS_PER_HAND + BIDS_PER_HAND;

  private static final int AUCTION_SKEW = 2;
  private static final int SELLER_SKEW = 2;
  private static final int BIDDER_SKEW = 3;
  private static final int DELAY_SKEW = 4;
  private static final int CATEGORIES = 40;
  private static final int CHANNELS = 8;
  private static final int PRICE_SPREAD = 10_000;

  /** Event time starts this many laps after 1970, so that no join looks back to before then. */
  private static final int LAPS_BEFORE = 4;

  private final long cardSeed;
  private final long positionSeed;
  private final int lap;
  private final int longestDelay;
  private final int hands;
  private final Deck deck;

  /**
   * Creates a stream with laps of about so many {@code events}. With {@code stragglers}, most
   * events are nearly on time and some are up to a lap behind. Otherwise all are in order.
   */
  Generator(long seed, int events, boolean stragglers) {
    this.lap = lapNear(events);
    this.cardSeed = Hashes.of(seed, 0);
    this.positionSeed = Hashes.of(seed, 1);
    this.deck = new Deck(Hashes.of(seed, 2), lap);
    this.longestDelay = stragglers ? lap : 0;
    this.hands = lap / HAND;
  }

  static int lapNear(int events) {
    return Math.max(1, events / LAP_UNIT) * LAP_UNIT;
  }

  /** Returns the number of events in a lap, which is also its milliseconds of event time. */
  int lap() {
    return lap;
  }

  /** Returns a time before that of every event from {@code position} on. */
  long watermarkBefore(long position) {
    return millisAt(position) - longestDelay - 1;
  }

  Kind kindAt(long position) {
    return kindOf(deck.cardAt(position) % HAND);
  }

  RowData eventAt(long position) {
    int card = deck.cardAt(position);
    int hand = card / HAND;
    int place = card % HAND;
    long lasting = Hashes.of(cardSeed, card);
    long passing = Hashes.of(positionSeed, position);
    int delay = Hashes.skewedBelow(longestDelay, DELAY_SKEW, passing);
    TimestampData time = TimestampData.fromEpochMillis(millisAt(position) - delay);
    switch (kindOf(place)) {
      case PERSON:
        return person(hand, lasting, passing, time);
      case AUCTION:
        return auction(hand * AUCTIONS_PER_HAND + place - 1, lasting, passing, time);
      default:
        return bid(hand * BIDS_PER_HAND + place - 1 - AUCTIONS_PER_HAND, lasting, passing, time);
    }
  }

  private long millisAt(long position) {
    return (long) LAPS_BEFORE * lap + position;
  }

  private static Kind kindOf(int place) {
    if (place == 0) {
      return Kind.PERSON;
    }
    return place <= AUCTIONS_PER_HAND ? Kind.AUCTION : Kind.BID;
  }

  private static RowData person(long id, long lasting, long passing, TimestampData time) {
    return GenericRowData.of(
        id,
        Text.slice(16, Hashes.of(lasting, 0)),
        Text.slice(60, Hashes.of(lasting, 1)),
        Text.slice(140, Hashes.of(passing, 0)),
        time);
  }

  private RowData auction(long id, long lasting, long passing, TimestampData time) {
    return GenericRowData.of(
        id,
        (long) Hashes.skewedBelow(hands, SELLER_SKEW, Hashes.of(lasting, 0)),
        Hashes.below(CATEGORIES, Hashes.of(lasting, 1)),
        (long) Hashes.below(PRICE_SPREAD, Hashes.of(passing, 0)),
        Text.slice(40, Hashes.of(lasting, 2)),
        Text.slice(440, Hashes.of(passing, 1)),
        time);
  }

  private RowData bid(int number, long lasting, long passing, TimestampData time) {
    int auctions = hands * AUCTIONS_PER_HAND;
    long auction =
        number < SURE_BIDS * auctions
            ? number / SURE_BIDS
            : Hashes.skewedBelow(auctions, AUCTION_SKEW, Hashes.of(lasting, 0));
    int people = hands * BIDS_PER_HAND;
    long bidder = Hashes.skewedBelow(people, BIDDER_SKEW, Hashes.of(lasting, 1));
    return GenericRowData.of(
        auction,
        bidder,
        (long) Hashes.skewedBelow(people, BIDDER_SKEW, Hashes.of(passing, 0)),
        // Prices drift upwards, or ever fewer bids would be among an auction's best.
        time.getMillisecond() + Hashes.below(PRICE_SPREAD, Hashes.of(passing, 1)),
        Hashes.below(CHANNELS, Hashes.of(lasting, 2)),
        Text.slice(140, Hashes.of(lasting, 3)),
        Text.slice(120, Hashes.of(cardSeed, ~bidder)),
        time);
  }
}
