package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A job that puts and removes keys ahead of its iterator sees what it would on RocksDB. */
class MapIterationTest {
  private static final int ROCKSDB_CACHED_ENTRIES = 128;

  private final MapStateDescriptor<Integer, String> maps =
      new MapStateDescriptor<>("maps", Types.INT, Types.STRING);

  static Stream<Arguments> setupsAndSizes() {
    return Setup.all()
        .filter(setup -> !setup.mode.equals("auto"))
        .flatMap(setup -> Stream.of(10, 128, 129, 600).map(size -> Arguments.of(setup, size)));
  }

  @ParameterizedTest(name = "{0} size={1}")
  @MethodSource("setupsAndSizes")
  void changesAheadShowAsOnRocksDb(Setup setup, int size) throws Exception {
    // Hashmap shows a value that is put meanwhile, so a job that follows it is told only the keys.
    boolean withValues = !setup.sharesValues();
    assertThat(run(setup.config(), setup.newRandom(), size, withValues))
        .isEqualTo(run(Peer.ROCKSDB.config(), setup.newRandom(), size, withValues));
  }

  private List<String> run(
      Configuration config, SplittableRandom random, int size, boolean withValues)
      throws Exception {
    List<String> seen = new ArrayList<>();
    try (Operator operator = new Operator(config, Shape.USUAL)) {
      for (int record = 0; record < 12; record++) {
        MapState<Integer, String> map = operator.state("key " + record % 3, maps);
        for (int i = 0; record < 3 && i < size; i++) {
          map.put(2 * i - size, "filled".repeat(20));
        }
        operator.subtasks.get(0).pause();
        int position = 0;
        for (Map.Entry<Integer, String> entry : map.entries()) {
          seen.add(entry.getKey() + (withValues ? entry.getValue() : ""));
          int other = entry.getKey() + random.nextInt(-3, 20);
          if (random.nextBoolean()) {
            map.put(other, "put " + seen.size());
          } else {
            map.remove(other);
          }
          // RocksDB skips an entry if the last of its cache has been removed through the state.
          if (++position % ROCKSDB_CACHED_ENTRIES == 0) {
            map.put(entry.getKey(), "last");
          }
        }
        seen.add("end");
      }
    }
    return seen;
  }
}
