package io.spillway.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressTest {
  @Test
  void speaksEveryFiveSeconds() {
    ByteArrayOutputStream lines = new ByteArrayOutputStream();
    AtomicLong nowNanos = new AtomicLong();
    Progress progress = new Progress(1536 << 20, new PrintStream(lines), nowNanos::get);

    for (int second = 0; second < 12; second++) {
      nowNanos.addAndGet(TimeUnit.SECONDS.toNanos(1));
      progress.advance(128 << 20);
    }

    assertThat(lines.toString(UTF_8).lines())
        .containsExactly("Read 41% of 1.5 GiB", "Read 83% of 1.5 GiB");
  }
}
