package io.spillway;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkVersionCheckTest {
  @ParameterizedTest
  @ValueSource(strings = {"1.19.3", "1.9.0", "1.18-SNAPSHOT"})
  void anOlderFlinkIsRefusedByName(String version) {
    assertThatThrownBy(() -> FlinkVersionCheck.require(version))
        .hasMessageContainingAll(version, "1.20 to 2.3", "Upgrade Flink");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.20.0", "2.0.2", "2.3-SNAPSHOT", "2.4.0", "<unknown>"})
  void anyOtherMayRun(String version) {
    assertThatCode(() -> FlinkVersionCheck.require(version)).doesNotThrowAnyException();
  }
}
