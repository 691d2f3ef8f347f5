package io.spillway.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.Manual;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetricsManualTest {
  @Test
  void theManualHasTheGaugesAsTheCodeDescribesThem() throws IOException {
    Manual.assertTable(
        "monitoring.md",
        List.of("Gauge", "Per state", "Meaning"),
        Metric.ALL.stream()
            .map(it -> List.of("`" + it.name + "`", it.isPerState ? "Yes" : "No", it.meaning)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"grafana-dashboard.json", "prometheus-alerts.yml"})
  void monitoringUsesOnlyGaugesThatExist(String file) throws IOException {
    List<String> known = new ArrayList<>();
    Metric.ALL.forEach(it -> known.add(it.name));
    Metric.ALL.stream().filter(it -> it.isPerState).forEach(it -> known.add("state_" + it.name));
    String text = Files.readString(Path.of("../monitoring", file));

    assertThat(Pattern.compile("_spillway_(\\w+)").matcher(text).results().map(it -> it.group(1)))
        .isNotEmpty()
        .isSubsetOf(known);
  }
}
