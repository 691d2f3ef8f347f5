package io.spillway.jobs.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArgumentsTest {
  private static final List<String> NAMES = List.of("keys", "flags");

  @Test
  void separatesOptionsFromFlinkSettings() {
    Arguments arguments = new Arguments(NAMES, "--keys=12", "--flags=-Da=b", "-Dc.d=1 s");

    assertThat(arguments.positive("keys")).hasValue(12);
    assertThat(arguments.text("flags")).hasValue("-Da=b");
    assertThat(arguments.flinkSettings()).isEqualTo(Map.of("c.d", "1 s"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--key=1", "--keys", "keys=1", "-D=1", "--keys=0", "--keys=20M"})
  void refusesWhatItCannotUseAndNamesTheOption(String arg) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Arguments(NAMES, arg).positive("keys"))
        .withMessageContaining("keys");
  }
}
