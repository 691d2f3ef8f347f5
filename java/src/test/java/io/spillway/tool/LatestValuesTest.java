package io.spillway.tool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatestValuesTest {
  /** The budgets give hundreds of runs, which must be compacted, then a few, and then none. */
  @ParameterizedTest
  @ValueSource(longs = {500, 50_000, 50_000_000})
  void agreesWithSortedMap(long budgetBytes) throws IOException {
    SplittableRandom random = new SplittableRandom(budgetBytes);
    try (LatestValues latest = new LatestValues(budgetBytes)) {
      for (int use = 0; use < 2; use++) {
        Map<Character, Integer> model = new TreeMap<>();
        for (int write = 0; write < 3_000; write++) {
          // Half of the keys start with a byte that is negative in Java.
          char key = (char) (random.nextInt(1_000) * 65);
          byte[] keyBytes = ByteBuffer.allocate(Character.BYTES).putChar(key).array();
          if (random.nextInt(3) == 0) {
            model.remove(key);
            latest.put(keyBytes, null);
          } else {
            model.put(key, random.nextInt(20));
            latest.put(keyBytes, new byte[model.get(key)]);
          }
        }
        List<Map.Entry<Character, Integer>> drained = new ArrayList<>();
        latest.drainTo(
            (key, value) -> drained.add(Map.entry(ByteBuffer.wrap(key).getChar(), value.length)));
        assertThat(drained).containsExactlyElementsOf(model.entrySet());
      }
    }
  }
}
