package io.spillway;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnknownOptionsTest {
  private static List<String> warnings(String key) {
    return UnknownOptions.warnings(Configuration.fromMap(Map.of(key, "1")));
  }

  @ParameterizedTest
  @CsvSource({
    "dir, dirs",
    "Mode, mode",
    "value, values",
    "disk.quota, disk-quota",
    "gc-time.treshold, gc-time.threshold",
    "spill-threshold, heap-usage.spill-threshold",
    "heap_usage.load_threshold, heap-usage.load-threshold"
  })
  void anUnknownKeyIsNamedWithTheNearestKnownOne(String written, String nearest) {
    String prefix = SpillableOptions.PREFIX;
    assertThat(warnings(prefix + written))
        .containsExactly(
            "Unknown option "
                + prefix
                + written
                + " is ignored. Did you mean "
                + prefix
                + nearest
                + "?");
  }

  @Test
  void aKeyUnderTheProductsNameIsToldTheRightPrefix() {
    assertThat(warnings("state.backend.spillway.dirs"))
        .containsExactly(
            "Unknown option state.backend.spillway.dirs is ignored. Did you mean"
                + " state.backend.spillable.dirs?");
  }

  @Test
  void knownKeysAndOtherPrefixesPass() {
    SpillableOptions.ALL.forEach(option -> assertThat(warnings(option.key())).isEmpty());
    assertThat(warnings("state.backend.rocksdb.localdir")).isEmpty();
  }
}
