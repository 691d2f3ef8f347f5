package io.spillway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.spillway.config.Semantics;
import io.spillway.config.Settings;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsReaderTest {
  private static Configuration config(String name, String value) {
    return Configuration.fromMap(Map.of(SpillableOptions.PREFIX + name, value));
  }

  private static Settings read(String name, String value) {
    return SettingsReader.read(SettingsReader.optionsIn(config(name, value)));
  }

  @Test
  void defaults() {
    Settings settings = SettingsReader.read(new Configuration());
    assertThat(settings.mode).isEqualTo("AUTO");
    assertThat(settings.semantics).isNull();
    assertThat(settings.dirs).isEmpty();
    assertThat(settings.diskQuotaBytes).isEqualTo(Long.MAX_VALUE);
    assertThat(settings.triggers.checkIntervalMs).isEqualTo(60_000);
    assertThat(settings.triggers.gcTimeMs).isEqualTo(2_000);
    assertThat(settings.triggers.resourceCheckIntervalMs).isEqualTo(10_000);
    assertThat(settings.triggers.spillShare).isEqualTo(0.7);
    assertThat(settings.triggers.loadShare).isBetween(0.4999, 0.5001);
  }

  @Test
  void valuesAreSpelledAsFlinkSpellsThem() {
    assertThat(read("mode", "Always").mode).isEqualTo("ALWAYS");
    assertThat(read("values", "COPIED").semantics).isEqualTo(Semantics.ROCKSDB);
    assertThat(read("disk-quota", "2GB").diskQuotaBytes).isEqualTo(2L << 30);
    assertThat(read("disk-quota", "512 m").diskQuotaBytes).isEqualTo(512L << 20);
    assertThat(read("gc-time.threshold", "1500").triggers.gcTimeMs).isEqualTo(1500);
    assertThat(read("heap-status.check-interval", "2MIN").triggers.checkIntervalMs)
        .isEqualTo(120_000);
  }

  @Test
  void thresholdsMayBePercentages() {
    assertThat(read("heap-usage.spill-threshold", "65%").triggers.spillShare).isEqualTo(0.65);
    assertThat(read("heap-usage.load-threshold", "12.5 %").triggers.loadShare).isEqualTo(0.125);
    assertThatThrownBy(() -> read("heap-usage.spill-threshold", "170%"))
        .hasMessageContaining("such as 0.7 or 70%");
    assertThatThrownBy(() -> read("heap-usage.spill-threshold", "most%"))
        .hasMessageContaining("Invalid value 'most%'");
  }

  @Test
  void theLoadThresholdFollowsALoweredSpillThreshold() {
    assertThat(read("heap-usage.spill-threshold", "0.35").triggers.loadShare)
        .isBetween(0.2499, 0.2501);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"/a,/b c", "/a:/b c", "/a;/b c", "[/a, /b c]", "/a, /b c,", "file:///a,file:/b c"})
  void directoriesComeInEveryFormThatFlinkTakes(String value) {
    assertThat(read("dirs", value).dirs).containsExactly(Path.of("/a"), Path.of("/b c"));
  }

  @ParameterizedTest
  @CsvSource({
    "mode, sometimes, 'auto, always, never or random'",
    "values, copy, shared or copied",
    "heap-status.check-interval, 0 ms, at least 1 ms",
    "gc-time.threshold, soon, a duration",
    "resource-check.interval, -1 s, a duration",
    "heap-usage.spill-threshold, 0%, such as 0.7",
    "heap-usage.spill-threshold, 70, such as 0.7",
    "heap-usage.spill-threshold, NaN, such as 0.7",
    "heap-usage.load-threshold, 0.7, below state.backend.spillable.heap-usage.spill-threshold",
    "disk-quota, 0, above zero",
    "disk-quota, lots, 100 gb",
    "dirs, s3://bucket/spill, local directories"
  })
  void aBadValueIsNamedWithItsOptionAndTheCure(String name, String value, String cure) {
    assertThatThrownBy(() -> read(name, value))
        .isInstanceOf(IllegalConfigurationException.class)
        .hasMessageContainingAll(SpillableOptions.PREFIX + name, cure);
  }

  @Test
  void aSecondConfigurationFillsInAndDoesNotOverride() throws Exception {
    ClassLoader loader = getClass().getClassLoader();
    Configuration cluster = config("mode", "never");
    cluster.addAll(config("values", "copied"));
    SpillableStateBackend backend =
        new SpillableStateBackendFactory().createFromConfig(config("mode", "always"), loader);

    SpillableStateBackend shipped = InstantiationUtil.clone(backend).configure(cluster, loader);

    assertThat(shipped.toString()).contains("mode=ALWAYS", "values=COPIED");
  }
}
