package io.spillway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.description.TextElement;
import org.apache.flink.util.TimeUtils;
import org.junit.jupiter.api.Test;

class OptionsManualTest {
  @Test
  void everyPublicOptionIsListed() throws IllegalAccessException {
    for (Field field : SpillableOptions.class.getFields()) {
      assertThat(SpillableOptions.ALL).contains((ConfigOption<?>) field.get(null));
    }
  }

  @Test
  void theManualHasTheOptionsAsTheCodeDescribesThem() throws IOException {
    Manual.assertTable(
        "configuration.md",
        List.of("Option", "Default", "Meaning"),
        SpillableOptions.ALL.stream()
            .map(
                option ->
                    List.of(
                        "`" + option.key().substring(SpillableOptions.PREFIX.length()) + "`",
                        option.hasDefaultValue()
                            ? "`" + text(option.defaultValue()) + "`"
                            : "Unset",
                        ((TextElement) option.description().getBlocks().get(0)).getFormat())));
  }

  private static String text(Object value) {
    return value instanceof Duration
        ? TimeUtils.formatWithHighestUnit((Duration) value)
        : value.toString().toLowerCase(Locale.ROOT);
  }
}
