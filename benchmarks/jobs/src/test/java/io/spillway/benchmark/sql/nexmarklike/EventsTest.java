package io.spillway.benchmark.sql.nexmarklike;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class EventsTest {
  private static final int EVENTS = 98_000;
  private static final List<RowData> AUCTIONS = rows(1, true);
  private static final List<RowData> BIDS = rows(1, false);

  @Test
  void anEventDependsOnTheSeedAndItsPositionAlone() {
    assertThat(new Events(1).at(EVENTS - 1)).isEqualTo(BIDS.get(BIDS.size() - 1));
    assertThat(rows(1, true)).isEqualTo(AUCTIONS);
    assertThat(rows(2, true)).isNotEqualTo(AUCTIONS);
  }

  @Test
  void auctionsHaveRisingIdsAndAboutFifteenBidsEach() {
    assertThat(AUCTIONS.stream().map(auction -> auction.getLong(0)).collect(toList()))
        .isEqualTo(LongStream.range(0, 6_000).boxed().collect(toList()));
    assertThat(BIDS).hasSize(92_000);
  }

  @Test
  void aFewAuctionsBiddersAndChannelsAreHot() {
    assertThat(shareOfBusiest(60, bid -> bid.getLong(0)))
        .as("1% of auctions")
        .isBetween(0.48, 0.53);
    assertThat(shareOfBusiest(20, bid -> bid.getLong(1))).as("1% of people").isBetween(0.73, 0.78);
    assertThat(shareOfBusiest(4, bid -> bid.getString(3))).as("4 channels").isBetween(0.48, 0.52);
  }

  @Test
  void bidsComeFromRecentPeopleAndGoToRecentAuctions() {
    for (RowData bid : BIDS) {
      long blocks = millis(bid, 6) / 49 + 1;
      assertThat(3 * blocks - bid.getLong(0)).isBetween(1L, 100L);
      assertThat(blocks - bid.getLong(1)).isBetween(1L, 1_000L);
    }
  }

  @Test
  void mostBidsButNotAllComeWhileTheirAuctionIsOpen() {
    long inTime =
        BIDS.stream()
            .filter(bid -> millis(bid, 6) <= millis(AUCTIONS.get((int) bid.getLong(0)), 6))
            .count();
    assertThat((double) inTime / BIDS.size()).isBetween(0.6, 0.9);
  }

  @Test
  void pricesFallEvenlyOnSixPowersOfTen() {
    assertThat(
            BIDS.stream()
                .collect(groupingBy(bid -> Long.toString(bid.getLong(2)).length(), counting())))
        .containsOnlyKeys(3, 4, 5, 6, 7, 8)
        .allSatisfy((digits, bids) -> assertThat(bids).isBetween(14_500L, 16_200L));
  }

  @Test
  void rowsHaveFrom100To500Bytes() {
    assertThat(bytes(BIDS, Events.BID).getMin()).isBetween(100, 150);
    assertThat(bytes(BIDS, Events.BID).getMax()).isLessThan(300);
    assertThat(bytes(AUCTIONS, Events.AUCTION).getMin()).isGreaterThan(200);
    assertThat(bytes(AUCTIONS, Events.AUCTION).getMax()).isBetween(450, 500);
  }

  private static List<RowData> rows(long seed, boolean auctions) {
    return LongStream.range(0, EVENTS)
        .filter(position -> Events.isAuction(position) == auctions)
        .mapToObj(new Events(seed)::at)
        .collect(toList());
  }

  private static double shareOfBusiest(int keys, Function<RowData, Object> key) {
    return BIDS.stream().collect(groupingBy(key, counting())).values().stream()
        .sorted(Comparator.reverseOrder())
        .limit(keys)
        .mapToDouble(bids -> (double) bids / BIDS.size())
        .sum();
  }

  private static long millis(RowData row, int field) {
    return row.getTimestamp(field, 3).getMillisecond();
  }

  private static IntSummaryStatistics bytes(List<RowData> rows, DataType type) {
    RowDataSerializer serializer = new RowDataSerializer((RowType) type.getLogicalType());
    return rows.stream()
        .mapToInt(row -> serializer.toBinaryRow(row).getSizeInBytes())
        .summaryStatistics();
  }
}
