package io.spillway.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.config.Semantics;
import io.spillway.key.KeyForm;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeapMapTest {
  private final KeyForm<Long> keys = new KeyForm<>(LongSerializer.INSTANCE, Semantics.HASHMAP);

  @ParameterizedTest
  @ValueSource(ints = {3, 40, 2000})
  void matchesASortedMapWhileItGrowsAndShrinks(int range) throws IOException {
    SplittableRandom random = new SplittableRandom(range);
    NavigableMap<Long, Object> model = new TreeMap<>(Long::compareUnsigned);
    HeapMap map = new HeapMap();
    for (int step = 0; step < 40_000; step++) {
      long key = random.nextInt(-range, range);
      boolean growing = step / 5000 % 2 == 0;
      assertThat(map.find(key)).isEqualTo(model.get(key));
      if (random.nextInt(8) < (growing ? 6 : 1)) {
        map.set(key, step);
        model.put(key, step);
      } else {
        long gone = random.nextBoolean() || model.isEmpty() ? key : model.firstKey();
        map.delete(gone);
        model.remove(gone);
      }
      if (random.nextInt(20) == 0) {
        map = random.nextInt(10) == 0 ? map.transform(same -> same, same -> same) : map;
        assertThat(keysOf(map.ordered(keys, null, 10))).isEqualTo(firstTen(model));
        assertThat(keysOf(map.ordered(keys, keys.bytesOf(key), 10)))
            .isEqualTo(firstTen(model.tailMap(key, false)));
      }
      if (step % 1000 == 0) {
        assertThat((Object) map).isEqualTo(model);
      }
    }
  }

  private static List<Object> keysOf(List<HeapMap.Node> page) {
    return page.stream().map(HeapMap.Node::getKey).collect(Collectors.toList());
  }

  private static List<Long> firstTen(NavigableMap<Long, Object> model) {
    return model.keySet().stream().limit(10).collect(Collectors.toList());
  }
}
