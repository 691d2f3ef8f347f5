package io.spillway;

import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.PublicEvolving;

/**
 * Sizes the batches of a {@link BatchingSink} in place of its tuner. A batch has at most as many
 * records as the ring's capacity less its reserve, which is zero at first.
 *
 * <p>Each subtask has a copy of its own, and calls it between two sends, on their thread.
 */
@PublicEvolving
@FunctionalInterface
public interface Adjustment extends Serializable {
  /**
   * Is called at the start of each lap but the first.
   *
   * @return the reserve from now on, from zero to one less than the capacity
   */
  int newReserve(Lap lap);

  /** One turn of the ring: as many whole batches as it takes to send its capacity. */
  final class Lap {
    private final long number;
    private final Duration time;
    private final long bytes;
    private final long records;
    private final int reserve;
    private final int capacity;

    /** Makes a lap, for a test of an adjustment. */
    public Lap(long number, Duration time, long bytes, long records, int reserve, int capacity) {
      this.number = number;
      this.time = time;
      this.bytes = bytes;
      this.records = records;
      this.reserve = reserve;
      this.capacity = capacity;
    }

    /** The number of the lap that has just ended, from 1. */
    public long number() {
      return number;
    }

    /** How long its sends took, with their retries. Time spent waiting for records is left out. */
    public Duration time() {
      return time;
    }

    /** The bytes of its records. */
    public long bytes() {
      return bytes;
    }

    /** How many records it had: at least the capacity, and less than twice as many. */
    public long records() {
      return records;
    }

    /** The reserve that it ran with. */
    public int reserve() {
      return reserve;
    }

    /** The ring's capacity, which is {@link BatchingSink.Builder#maxRecords}. */
    public int capacity() {
      return capacity;
    }
  }
}
