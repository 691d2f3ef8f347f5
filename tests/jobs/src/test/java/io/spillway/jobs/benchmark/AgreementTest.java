package io.spillway.jobs.benchmark;

import static io.spillway.jobs.benchmark.CounterJob.RECORDS_PER_CHECKSUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import org.junit.jupiter.api.Test;

class AgreementTest {
  private static final int KEYS = RECORDS_PER_CHECKSUM;
  private static final long[] SHORT = {1, 2};
  private static final long[] LONG = {1, 2, 3, 4};

  @Test
  void runsOfUnequalLengthAgreeOnWhatTheyShare() {
    assertThat(Agreement.check(List.of(SHORT, LONG), KEYS)).isEqualTo(2L * RECORDS_PER_CHECKSUM);
  }

  @Test
  void longRunsAreComparedBeyondTheShortest() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(SHORT, new long[] {1, 2, 9}, LONG), KEYS))
        .withMessageContaining("different values before record " + 3 * RECORDS_PER_CHECKSUM);
  }

  @Test
  void theFillAloneProvesNothing() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(new long[] {1}, LONG), KEYS))
        .withMessageContaining("too short");
  }
}
