package io.spillway.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.spillway.codec.RecordBatch;
import io.spillway.config.Settings;
import io.spillway.heap.HeapStatusMonitor;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.IOUtils;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A panic in Rust is an exception, which stops its own store and no other. */
class PanicTest {
  private static final int PARTITION = NativeStore.partition(0, 0);

  private static final byte[] KEY = {7};
  private static final byte[] BATCH = {1, 7, 1, 42};

  @TempDir private Path scratch;
  private HeapStatusMonitor.Lease monitor;
  private NativeMemory memory;

  @BeforeEach
  void start() throws Exception {
    NativeLibrary.load(scratch);
    monitor = HeapStatusMonitor.acquire(60_000);
    memory = new NativeMemory(64 << 10);
  }

  @AfterEach
  void stop() throws Exception {
    IOUtils.closeAll(memory, monitor);
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void aMalformedBatchStopsOneStore() throws Exception {
    try (NativeStore broken = open();
        NativeStore other = open()) {
      fill(broken);
      other.writeAll(PARTITION, false, BATCH, BATCH.length);
      assertThat(scratch).isNotEmptyDirectory();

      byte[] overlong = "\u007fs3cret".getBytes(StandardCharsets.US_ASCII);
      Throwable panic =
          catchThrowable(() -> broken.writeAll(PARTITION, false, overlong, overlong.length));
      assertThat(panic)
          .isInstanceOf(StoreException.class)
          .hasMessageContainingAll("hit a bug", "restart the job")
          .hasMessageNotContaining("s3cret");
      for (ThrowingCallable call :
          List.<ThrowingCallable>of(
              () -> broken.get(PARTITION, KEY, new DataInputDeserializer()),
              () -> broken.writeAll(PARTITION, false, BATCH, BATCH.length),
              () -> broken.freeze(new long[] {0}, Selection.ALL))) {
        assertThatThrownBy(call).hasMessageContaining("refuses work").hasCause(panic);
      }

      // They share their memory, so this may move the broken store's records too.
      fill(other);
      DataInputDeserializer value = new DataInputDeserializer();
      assertThat(other.get(PARTITION, KEY, value)).isEqualTo(NativeStore.Found.VALUE);
      assertThat(value.readByte()).isEqualTo((byte) 42);
    }
  }

  /** The hot methods catch panics in a way of their own. */
  @Test
  void aMalformedRecordStopsItsStoreToo() {
    try (NativeStore store = open()) {
      assertThatThrownBy(() -> store.put(PARTITION, new DataOutputSerializer(1), 9, -1))
          .isInstanceOf(StoreException.class)
          .hasMessageContaining("hit a bug");
      assertThatThrownBy(() -> store.entries(0)).hasMessageContaining("refuses work");
    }
  }

  /** The reader's check of a block must pass nothing that the store would panic on. */
  @Test
  void randomBatchesAreStoredOrRefused() {
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    byte[] alphabet = {0, 0, 1, 1, 2, 3, 127, -128, -127, -1};
    int wellFormed = 0;
    for (int i = 0; i < 300; i++) {
      byte[] batch = new byte[random.nextInt(1, 14)];
      for (int at = 0; at < batch.length; at++) {
        batch[at] = alphabet[random.nextInt(alphabet.length)];
      }
      try (NativeStore store = open()) {
        Throwable failure =
            catchThrowable(
                () -> store.writeAll(PARTITION, random.nextBoolean(), batch, batch.length));
        if (RecordBatch.isWellFormed(batch)) {
          wellFormed++;
          assertThat(failure).as(Arrays.toString(batch)).isNull();
        } else if (failure != null) {
          assertThat(failure).isInstanceOf(StoreException.class);
        }
      }
    }
    assertThat(wellFormed).isBetween(1, 150);
  }

  private NativeStore open() {
    Settings.Triggers triggers = new Settings.Triggers(60_000, 10_000, 2000, 0.7, 0.5);
    Settings settings =
        new Settings(
            "ALWAYS",
            null,
            false,
            triggers,
            List.of(),
            Long.MAX_VALUE,
            true,
            true,
            new Settings.Observation(false, true, false));
    return new NativeStore("panic test", settings, List.of(scratch), memory, monitor.engine(), 1);
  }

  private static void fill(NativeStore store) throws Exception {
    DataOutputSerializer record = new DataOutputSerializer(1024);
    for (int key = 0; key < 2000; key++) {
      record.clear();
      record.writeInt(key);
      record.write(new byte[1000]);
      store.put(PARTITION, record, Integer.BYTES, -1);
    }
  }
}
