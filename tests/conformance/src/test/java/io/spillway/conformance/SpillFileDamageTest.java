package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spill files change under a running backend. */
class SpillFileDamageTest {
  private static final int KEYS = 8000;
  private static final ValueStateDescriptor<String> VALUE =
      new ValueStateDescriptor<>("value", Types.STRING);

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({"mmap, flip", "mmap, truncate", "pread, flip", "pread, truncate"})
  void aReadFailsTheTask(String access, String damage) throws Exception {
    try (Operator operator = damaged(access, damage)) {
      assertThatThrownBy(
              () -> {
                for (int key = 0; key < KEYS; key++) {
                  assertThat(operator.state("key " + key, VALUE).value()).isEqualTo(valueOf(key));
                }
              })
          .hasMessageContainingAll(dir.toString(), "is damaged", Backends.PREFIX + "dirs");
      assertThatThrownBy(operator::checkpoint).hasMessageContaining("earlier failure");
    }
    assertThat(dir).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"flip", "truncate"})
  void aCheckpointFails(String damage) throws Exception {
    try (Operator operator = damaged("mmap", damage)) {
      assertThatThrownBy(() -> operator.checkpoint().write()).hasStackTraceContaining("is damaged");
    }
  }

  @Test
  void theJvmStillHandlesFaultsInItsOwnMappings(@TempDir Path own) throws Exception {
    try (Operator operator = Operator.spillingAtOnce();
        RandomAccessFile file = new RandomAccessFile(own.resolve("file").toFile(), "rw")) {
      ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 4096);
      file.setLength(0);
      assertThatThrownBy(
              () -> {
                mapped.get(0);
                // Some JVMs throw only when the thread next enters them.
                Thread.sleep(10);
              })
          .isInstanceOf(InternalError.class);
      assertThat(operator.state("key", VALUE).value()).isNull();
    }
  }

  private Operator damaged(String access, String damage) throws Exception {
    Operator operator =
        new Operator(
            Backends.spillway(
                Map.of("mode", "always", "file-access", access, "dirs", dir.toString())),
            Shape.USUAL.withManagedBytes(1 << 20));
    for (int key = 0; key < KEYS; key++) {
      operator.state("key " + key, VALUE).update(valueOf(key));
    }
    assertThat(dir.toFile().listFiles()).hasSize(1);
    try (RandomAccessFile file = new RandomAccessFile(dir.toFile().listFiles()[0], "rw")) {
      for (long offset = 500; damage.equals("flip") && offset < file.length(); offset += 1 << 18) {
        file.seek(offset);
        int flipped = file.read() ^ 1;
        file.seek(offset);
        file.write(flipped);
      }
      file.setLength(damage.equals("truncate") ? 0 : file.length());
    }
    return operator;
  }

  private static String valueOf(int key) {
    return key + "x".repeat(1000);
  }
}
