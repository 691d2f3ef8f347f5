package io.spillway.conformance;

import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.spillway.Adjustment;
import io.spillway.Adjustment.Lap;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Where the batching sink cuts its batches, and who sizes them. */
@Timeout(60)
class SinkBatchesTest {
  private static final List<Lap> LAPS = new CopyOnWriteArrayList<>();

  @Test
  void recordsCutABatchAndAFlushSendsTheRest() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxRecords(3).fixedSize())) {
      sink.write(0, 3);
      assertThat(sink.attempts.take()).containsExactly(0, 1, 2);
      sink.write(3, 7);
      sink.flush();
      sink.flush();
      assertThat(sink.attempts).containsExactly(List.of(3, 4, 5), List.of(6));
      assertThat(sink.gauges.read("lastBatchRecords")).isEqualTo(1);
    }
  }

  @Test
  void bytesCutABatchAndALargeRecordGoesAlone() throws Exception {
    try (SinkSubtask sink =
        new SinkSubtask(it -> it.maxBytes(new MemorySize(10)).bytesOf(record -> record[0]))) {
      sink.write(3, 7);
      sink.write(20, 21);
      sink.write(1, 5);
      for (List<Integer> expected :
          List.of(List.of(3, 4), List.of(5), List.of(6), List.of(20), List.of(1, 2, 3, 4))) {
        assertThat(sink.attempts.take()).isEqualTo(expected);
      }
      assertThatThrownBy(() -> sink.write(-1, 0)).hasMessageContaining("bytesOf returned -1");
    }
  }

  @Test
  void recordsCountAsTheirHeapUnlessToldOtherwise() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxBytes(new MemorySize(10_000)))) {
      for (int i = 0; i < 3; i++) {
        sink.writer.write(new int[1000], null);
      }
      assertThat(sink.attempts.take()).hasSize(2);
    }
  }

  @Test
  void lingerCutsABatchWithoutTheTasksHelp() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.linger(Duration.ofMillis(20)))) {
      for (int number = 0; number < 2; number++) {
        sink.write(number, number + 1);
        assertThat(sink.attempts.take()).containsExactly(number);
      }
    }
  }

  @Test
  void anAdjustmentSeesEachLapAndShrinksAFullRing() throws Exception {
    LAPS.clear();
    Adjustment adjustment =
        lap -> {
          LAPS.add(lap);
          return lap.number() == 1 ? 3 : 0;
        };
    Semaphore sends = new Semaphore(0);
    try (SinkSubtask sink =
        new SinkSubtask(
            it -> it.maxRecords(5).bytesOf(record -> 10).adjustment(adjustment),
            it -> sends.acquire())) {
      sink.write(0, 10);
      Thread.sleep(5);
      sends.release(100);
      sink.write(10, 16);
      sink.flush();

      assertThat(sink.attempts).extracting(List::size).containsExactly(5, 2, 2, 2, 5);
      assertThat(LAPS)
          .extracting(Lap::number, Lap::records, Lap::bytes, Lap::reserve, Lap::capacity)
          .containsExactly(
              tuple(1L, 5L, 50L, 0, 5), tuple(2L, 6L, 60L, 3, 5), tuple(3L, 5L, 50L, 0, 5));
      assertThat(LAPS).allMatch(lap -> lap.time().toNanos() > 0);
    }
  }

  @Test
  void everyRecordComesOnceAndInOrderWhileTheSizeJumps() throws Exception {
    SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    Adjustment jumpy = lap -> new SplittableRandom(lap.number()).nextInt(lap.capacity());
    try (SinkSubtask sink =
        new SinkSubtask(
            it ->
                it.maxRecords(16)
                    .maxBytes(new MemorySize(40))
                    .bytesOf(record -> record[0] % 8)
                    .linger(Duration.ofNanos(20_000))
                    .adjustment(jumpy))) {
      for (int round = 0; round < 100; round++) {
        int count = random.nextInt(100);
        sink.write(0, count);
        sink.flush();
        assertThat(sink.attempts.stream().flatMap(List::stream))
            .isEqualTo(IntStream.range(0, count).boxed().collect(toList()));
        assertThat(sink.attempts)
            .noneMatch(List::isEmpty)
            .allMatch(batch -> batch.stream().mapToInt(number -> number % 8).sum() <= 40);
        sink.attempts.clear();
      }
    }
  }

  @Test
  void aSweepStepsDownAndShowsItsTable() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxRecords(4).sweep(2, 2, false))) {
      sink.write(0, 20);
      sink.flush();

      assertThat(sink.attempts).extracting(List::size).containsExactly(4, 4, 2, 2, 2, 2, 2, 2);
      assertThat(sink.gauges.read("batchSize")).isEqualTo(2);
      assertThat(sink.gauges.read("sweeps")).isEqualTo(1);
      assertThat(sink.gauges.read("row.0.sweepSize")).isEqualTo(4);
      assertThat(sink.gauges.read("row.1.sweepSize")).isEqualTo(2);
      assertThat(sink.gauges.read("row.1.sweepMean")).isPositive();
      assertThat(sink.gauges.read("row.1.sweepVariance")).isPositive();
    }
  }

  @Test
  void theAutomaticSizeMovesOnlyWhileBatchesFill() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(it -> it.maxRecords(4), it -> Thread.sleep(25))) {
      for (int flushes = 0; flushes < 14; flushes++) {
        sink.write(0, 3);
        sink.flush();
      }
      assertThat(sink.attempts).extracting(List::size).containsOnly(3);

      sink.attempts.clear();
      sink.write(0, 24);
      sink.flush();
      assertThat(sink.attempts).extracting(List::size).startsWith(4).contains(2);
    }
  }
}
