package io.spillway.benchmark.sql.uniform;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("gate")
class GeneratorTest {
  private static final int LAP = 10_000;

  private final Generator generator = new Generator(1, LAP, false);

  @Test
  void anEventDependsOnTheSeedAndItsPositionAlone() {
    Generator twin = new Generator(1, LAP, false);
    List<RowData> backwards =
        LongStream.range(0, LAP).mapToObj(i -> twin.eventAt(LAP - 1 - i)).collect(toList());
    Collections.reverse(backwards);

    assertThat(events(generator)).isEqualTo(backwards);
    assertThat(events(new Generator(2, LAP, false))).isNotEqualTo(backwards);
  }

  @Test
  void everyLapHasTheSameKeysInAnotherOrder() {
    List<String> first = keys(0);
    List<String> later = keys(7);

    assertThat(later).isNotEqualTo(first);
    Collections.sort(first);
    Collections.sort(later);
    assertThat(later).isEqualTo(first);
  }

  @Test
  void everyAuctionGetsItsBidsAndSomeGetFarMore() {
    Map<Long, Long> bids =
        LongStream.range(0, LAP)
            .filter(position -> generator.kindAt(position) == Kind.BID)
            .mapToObj(generator::eventAt)
            .collect(groupingBy(bid -> bid.getLong(0), counting()));

    assertThat(bids).hasSize(LAP * 3 / 20);
    assertThat(Collections.min(bids.values())).isEqualTo(Generator.SURE_BIDS);
    assertThat(Collections.max(bids.values())).isGreaterThan(50);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noEventIsLate(boolean stragglers) {
    Generator stream = new Generator(1, LAP, stragglers);
    long[] margins =
        LongStream.range(0, LAP)
            .map(position -> millis(stream.eventAt(position)) - stream.watermarkBefore(position))
            .sorted()
            .toArray();

    assertThat(margins[0]).isBetween(1L, LAP / 10L);
    assertThat(margins[LAP - 1]).isEqualTo(stragglers ? LAP + 1 : 1);
  }

  private static List<RowData> events(Generator stream) {
    return LongStream.range(0, LAP).mapToObj(stream::eventAt).collect(toList());
  }

  /** The second column is an auction's seller or a bid's bidder. */
  private List<String> keys(long lap) {
    return LongStream.range(lap * LAP, (lap + 1) * LAP)
        .mapToObj(
            position -> {
              Kind kind = generator.kindAt(position);
              RowData event = generator.eventAt(position);
              return kind
                  + " "
                  + event.getLong(0)
                  + " "
                  + (kind == Kind.PERSON ? 0 : event.getLong(1));
            })
        .collect(toList());
  }

  private static long millis(RowData event) {
    return event.getTimestamp(event.getArity() - 1, 3).getMillisecond();
  }
}
