package io.spillway.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class LineageTest {
  @Test
  @Timeout(60)
  void newsThatNeverComesIsWaitedForOnlyAWhile() throws Exception {
    Lineage lineage = new Lineage(Chain.NONE);
    assertThat(lineage.begin(1)).isTrue();
    assertThat(lineage.begin(2)).isFalse();
    lineage.awaitEarlier(2, Duration.ofMillis(20));
    lineage.written(2, Chain.NONE);
    assertThat(lineage.confirm(2)).isNotNull();
    assertThat(lineage.begin(3)).isTrue();
  }
}
