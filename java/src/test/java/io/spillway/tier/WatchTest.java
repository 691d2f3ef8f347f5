package io.spillway.tier;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WatchTest {
  private final Watch watch = new Watch();

  @Test
  void anEntryOutlasts31OthersHoweverOftenTheyAreUsed() {
    SplittableRandom random = new SplittableRandom(1);
    for (int round = 0; round < 200; round++) {
      int entry = random.nextInt(100);
      watch.touch(entry, 100);
      int firstOther = 100 + random.nextInt(1000);
      for (int use = 0; use < 1000; use++) {
        watch.touch(firstOther + random.nextInt(31), 100);
      }
      assertThat(watch.covers(entry)).isTrue();
    }
  }

  @Test
  void atMost64SmallEntriesAreWatched() {
    IntStream.range(0, 1000).forEach(hash -> watch.touch(hash, 100));
    assertThat(IntStream.range(0, 1000).filter(watch::covers)).hasSize(64);
  }

  @Test
  void atMost8LargeEntriesAreWatched() {
    IntStream.range(0, 1000).forEach(hash -> watch.touch(hash, 10 << 20));
    assertThat(IntStream.range(0, 1000).filter(watch::covers)).hasSize(8);
  }

  @Test
  void nothingIsWatchedAfterARecord() {
    watch.touch(5, 100);
    watch.clear();
    assertThat(watch.covers(5)).isFalse();
  }
}
