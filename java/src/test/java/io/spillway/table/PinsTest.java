package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PinsTest {
  private final Pins pins = new Pins();

  @Test
  void anEntryOutlasts31OthersHoweverOftenTheyAreUsed() {
    SplittableRandom random = new SplittableRandom(1);
    for (int round = 0; round < 200; round++) {
      int entry = random.nextInt(100);
      pins.touch(entry, 100);
      int firstOther = 100 + random.nextInt(1000);
      for (int use = 0; use < 1000; use++) {
        pins.touch(firstOther + random.nextInt(31), 100);
      }
      assertThat(pins.isRecent(entry)).isTrue();
    }
  }

  @Test
  void atMost64SmallEntriesAreRecent() {
    IntStream.range(0, 1000).forEach(hash -> pins.touch(hash, 100));
    assertThat(IntStream.range(0, 1000).filter(pins::isRecent)).hasSize(64);
  }

  @Test
  void atMost8LargeEntriesAreRecent() {
    IntStream.range(0, 1000).forEach(hash -> pins.touch(hash, 10 << 20));
    assertThat(IntStream.range(0, 1000).filter(pins::isRecent)).hasSize(8);
  }

  @Test
  void nothingIsRecentAfterARecord() {
    pins.touch(5, 100);
    pins.clear();
    assertThat(pins.isRecent(5)).isFalse();
  }

  @Test
  void aRecordPinsExactlyItsOwnEntriesUntilTheNextBegins() {
    pins.limitRecordTo(10 << 20);
    IntStream.range(0, 10_000).forEach(hash -> pins.pinForRecord(hash, 100));
    assertThat(IntStream.range(0, 20_000).filter(pins::isPinnedForRecord)).hasSize(10_000);
    pins.beginRecord();
    assertThat(IntStream.range(0, 20_000).filter(pins::isPinnedForRecord)).isEmpty();
  }

  @Test
  void anEntryCountsOnceTowardsTheLimitOfARecord() {
    pins.limitRecordTo(1 << 20);
    IntStream.range(0, 100_000).forEach(use -> pins.pinForRecord(use % 100, 1000));
    assertThat(IntStream.range(0, 100).filter(pins::isPinnedForRecord)).hasSize(100);
  }

  @Test
  void aRecordThatPassesItsLimitLosesItsPinsForGood() {
    pins.limitRecordTo(1 << 20);
    IntStream.range(0, 2000).forEach(hash -> pins.pinForRecord(hash, 1000));
    pins.limitRecordTo(1 << 30);
    pins.pinForRecord(7, 1000);
    assertThat(IntStream.range(0, 2000).filter(pins::isPinnedForRecord)).isEmpty();
    pins.beginRecord();
    pins.pinForRecord(7, 1000);
    assertThat(pins.isPinnedForRecord(7)).isTrue();
  }
}
