package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class AgreementTest {
  private static Run reading(LongStream values) {
    Checksum checksum = new Checksum("test");
    values.forEach(checksum::add);
    return with(Map.of("test", Checksum.marks().get("test")));
  }

  private static Run with(Map<String, List<String>> checksums) {
    return new Run("scenario", "contender", "", "", "", Map.of(Figure.RATE, 1L), checksums);
  }

  private static Run upTo(long end) {
    return reading(LongStream.range(0, end));
  }

  @Test
  void runsOfUnequalLengthAgreeOnWhatTheyShare() {
    assertThat(Agreement.check(List.of(upTo(100), upTo(1000)))).isEqualTo(64);
  }

  @Test
  void longRunsAreComparedBeyondTheShortest() {
    Run wrong = reading(LongStream.range(0, 600).map(value -> value == 300 ? 0 : value));
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(upTo(100), wrong, upTo(2000))))
        .withMessageContaining("differ within the first 512 values");
  }

  @Test
  void orderMatters() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(upTo(4), reading(LongStream.of(0, 2, 1, 3)))));
  }

  @Test
  void aRunThatReadNothingProvesNothing() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(upTo(0), upTo(10))))
        .withMessageContaining("too short");
    assertThatIllegalStateException()
        .isThrownBy(() -> Agreement.check(List.of(with(Map.of()), with(Map.of()))))
        .withMessageContaining("no checksum");
  }
}
