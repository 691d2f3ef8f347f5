package io.spillway.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;

class RestoreStreamTest {
  private final byte[] bytes = new byte[300_000];
  private final CloseableRegistry cancellation = new CloseableRegistry();

  private RestoreStream open() throws IOException {
    new Random(1).nextBytes(bytes);
    return new RestoreStream(new ByteStreamStateHandle("test", bytes), cancellation);
  }

  @Test
  void readsWhatTheSourceHasAfterAnySeek() throws IOException {
    Random random = new Random(2);
    try (RestoreStream stream = open()) {
      for (int step = 0; step < 500; step++) {
        int start = random.nextInt(bytes.length);
        int end = Math.min(bytes.length, start + 1 + random.nextInt(1 << random.nextInt(18)));
        stream.seek(start);
        assertThat(stream.read()).isEqualTo(bytes[start] & 0xff);
        if (random.nextBoolean()) {
          stream.suspend();
        }
        assertThat(stream.readNBytes(end - start - 1))
            .isEqualTo(Arrays.copyOfRange(bytes, start + 1, end));
        assertThat(stream.getPos()).isEqualTo(end);
      }
      stream.seek(bytes.length);
      assertThat(stream.read()).isEqualTo(-1);
    }
  }

  @Test
  void stopsWhenTheTaskIsCancelled() throws IOException {
    try (RestoreStream stream = open()) {
      cancellation.close();
      assertThatThrownBy(stream::read)
          .isInstanceOf(IOException.class)
          .hasMessageContaining("cancelled");
    }
  }
}
