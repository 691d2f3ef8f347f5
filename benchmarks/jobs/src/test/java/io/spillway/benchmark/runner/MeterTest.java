package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongUnaryOperator;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class MeterTest {
  private static final int RECORDS = 4_000_000;

  private final Dials dials = new Dials();
  private long now;
  private long clockReadings;

  private void emit(double recordsPerSecond, LongUnaryOperator nanosOfRecord) {
    Meter meter =
        new Meter(
            dials.add(),
            () -> {
              clockReadings++;
              return now;
            });
    dials.adaptTo(recordsPerSecond);
    for (long record = 0; record < RECORDS; record++) {
      now += nanosOfRecord.applyAsLong(record);
      meter.emitted();
    }
  }

  @Test
  void aFastJobRarelyReadsTheClockAndStillShowsItsOneStall() {
    emit(20e6, record -> record == 1_234_567 ? 5_000_000 : 50);

    assertThat(clockReadings).isLessThan(RECORDS / 150);
    assertThat(dials.takeLongestNanos(now)).isBetween(5_000_000L, 5_040_000L);
    assertThat(dials.takeRecordNanos().getValueAtPercentile(99.9)).isEqualTo(50);
  }

  @Test
  void periodicWorkHasItsTrueShareOfTheSamples() {
    emit(3.2e6, record -> record % 64 == 7 ? 200 : 100);

    Histogram samples = dials.takeRecordNanos();
    assertThat(64.0 * samples.getCountAtValue(200) / samples.getTotalCount()).isBetween(0.9, 1.1);
  }

  @Test
  void aSlowJobHasEveryRecordTimed() {
    emit(30e3, record -> 33_000);

    assertThat(dials.takeRecordNanos().getTotalCount()).isEqualTo(RECORDS - 1);
  }

  @Test
  void aStallThatHasNotEndedCounts() {
    emit(1e6, record -> 1000);

    assertThat(dials.takeLongestNanos(now + 9_000_000)).isGreaterThanOrEqualTo(9_000_000);
  }
}
