package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.size.ObjectSizer;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReweigherTest {
  private static final int RECORDS = 100_000;

  /** The bytes that no weighing has found so far, by the entry's hash. */
  private final Map<Integer, Long> unseen = new HashMap<>();

  private long allocatedBytes;
  private int weighings;
  private final Reweigher reweigher = new Reweigher(() -> allocatedBytes, new ObjectSizer());
  private final int table = reweigher.add(this::reweigh);

  @Test
  void steadyGarbageIsSeldomWeighed() {
    for (int record = 0; record < RECORDS; record++) {
      store(record, 10_000, 0);
    }
    assertThat(weighings).isLessThan(RECORDS / 10);
  }

  @ParameterizedTest(name = "{1} bytes in every {2}th record, beside {0} of garbage in each")
  @CsvSource({
    "100, 70000, 1000",
    "100, 70000, 20",
    "100, 400000, 3",
    "10000, 400000, 1000",
    "10000, 400000, 20",
    "500000, 1100000, 1000"
  })
  void everyLargeValueIsFound(long garbageBytes, long largeBytes, int period) {
    for (int record = 0; record < RECORDS; record++) {
      boolean isLarge = record % period == 1 && record < RECORDS - 20;
      store(record, garbageBytes, isLarge ? largeBytes : 0);
    }
    assertThat(unseen).isEmpty();
  }

  private void store(int hash, long garbageBytes, long valueBytes) {
    allocatedBytes += garbageBytes + valueBytes;
    reweigher.checkIfDue();
    reweigher.noteTouch(table, 0, hash);
    if (valueBytes > 0) {
      unseen.put(hash, valueBytes);
    }
  }

  private long reweigh(int group, int hash) {
    weighings++;
    Long bytes = unseen.remove(hash);
    return bytes == null ? 0 : bytes;
  }
}
