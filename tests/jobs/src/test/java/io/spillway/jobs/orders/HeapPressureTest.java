package io.spillway.jobs.orders;

import static io.spillway.jobs.harness.Fork.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.BatchingSink;
import io.spillway.jobs.harness.Ballast;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.java.tuple.Tuple2;
import org.junit.jupiter.api.Test;

/** The sink's batches give way to the job's other objects, on a backend that is not Spillway. */
class HeapPressureTest {
  private static final String SHRANK = "the heap is under pressure";
  private static final String FILLING = "Filling the heap.";

  @Test
  void batchesShrinkWhenTheHeapFills() throws Exception {
    Fork job = Fork.java(256, Scenario.class).assertSuccess();

    assertThat(job.output.indexOf(SHRANK)).isGreaterThan(job.output.indexOf(FILLING));
  }

  static final class Scenario {
    private static final int CAPACITY = 16;
    private static final long CONTROL = 1000;

    /** How many batches in a row have had one record. */
    private static volatile int singles;

    public static void main(String[] args) throws Exception {
      // Sends take no time, so the tuner has too few samples to change the size by itself.
      BatchingSink<Tuple2<Long, String>> sink =
          BatchingSink.<Tuple2<Long, String>>builder(Scenario::send)
              .maxRecords(CAPACITY)
              .bytesOf(order -> 64 << 10)
              .build();
      Ballast ballast = new Ballast();
      try (EmbeddedJob job = Orders.embed(Long.MAX_VALUE, sink, Map.of())) {
        ballast.bringHeapTo(0.5);
        System.gc();
        job.runTo(CONTROL, PATIENCE);
        System.out.println(FILLING);
        ballast.bringHeapTo(0.8);
        for (long end = 2 * CONTROL; !hasShrunk(job, end); end += CONTROL) {
          assertThat(end).isLessThan(50 * CONTROL);
        }
      }
    }

    private static boolean hasShrunk(EmbeddedJob job, long end) throws Exception {
      System.gc();
      job.runTo(end, PATIENCE);
      return singles > 2 * CAPACITY;
    }

    private static void send(List<?> batch) {
      singles = batch.size() == 1 ? singles + 1 : 0;
    }
  }
}
