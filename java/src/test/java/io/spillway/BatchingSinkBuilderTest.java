package io.spillway;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.apache.flink.configuration.MemorySize;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class BatchingSinkBuilderTest {
  private static final Duration NEGATIVE = Duration.ofSeconds(-1);

  @Test
  void aBadValueIsNamedWithItsCure() {
    assertRefused(() -> builder().maxRecords(0), "'0'", "maxRecords", "1 to 1048576");
    assertRefused(() -> builder().maxRecords(1 << 21), "'2097152'", "maxRecords");
    assertRefused(() -> builder().maxBytes(MemorySize.ZERO), "maxBytes", "above zero");
    assertRefused(() -> builder().linger(NEGATIVE), "linger", "zero or more");
    assertRefused(() -> builder().retries(-1, Duration.ZERO), "retries", "zero or more");
    assertRefused(() -> builder().retries(1, NEGATIVE), "firstWait", "zero or more");
    assertRefused(() -> builder().sweep(1, 100, false), "laps", "variance");
    assertRefused(() -> builder().sweep(2, 0, false), "step", "1 or more");
  }

  @Test
  void aSweepMustFitTheCapacity() {
    assertRefused(() -> builder().sweep(2, 15, false).build(), "step", "at least 16");
    assertRefused(() -> builder().sweep(2, 64, false).maxRecords(64).build(), "maxRecords, 64");
  }

  @Test
  void aSenderThatCannotBeShippedIsRefusedAtOnce() {
    Thread connection = new Thread();
    assertRefused(
        () -> BatchingSink.builder(batch -> connection.start()).build(),
        "java.lang.Thread",
        "BatchSender.open");
  }

  private static BatchingSink.Builder<String> builder() {
    return BatchingSink.builder(batch -> {});
  }

  private static void assertRefused(ThrowingCallable call, String... words) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(words);
  }
}
