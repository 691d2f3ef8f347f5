package io.spillway.jobs.monitoring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Loopback;
import io.spillway.jobs.wordcount.WordCount;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Watches a spilling job on a Flink distribution with Prometheus, the dashboard and the rules. */
@Tag("monitoring")
class MonitoringTest {
  private static final String REPORTER = "org.apache.flink.metrics.prometheus.LoopbackReporter";
  private static final Path FILES = Path.of(Fork.property("monitoring.dir"));
  private static final Path DASHBOARD = FILES.resolve("grafana-dashboard.json");
  private static final Path RULES = FILES.resolve("prometheus-alerts.yml");

  @Test
  void everyNameIsScrapedAndEveryPanelHasData(@TempDir Path directory) throws Exception {
    int port = Loopback.freePort();
    try (FlinkDistribution flink = new FlinkDistribution(directory);
        Prometheus prometheus = new Prometheus(directory, port, RULES)) {
      startJob(flink, port);

      Await.untilAsserted(
          () -> {
            assertThat(catchThrowable(prometheus::rules)).isNull();
            for (String name : found("flink_\\w+", DASHBOARD, RULES)) {
              assertThat(prometheus.query(name)).as(name).isNotEmpty();
            }
            for (JsonNode target :
                Prometheus.json(DASHBOARD.toUri().toString()).findValues("expr")) {
              String expression =
                  target.asText().replace("$__rate_interval", "1m").replaceAll("\\$\\w+", ".+");
              assertThat(prometheus.query(expression)).as(expression).isNotEmpty();
            }
            assertThat(prometheus.query("ALERTS{alertname='SpillwayDiskFullWithinAnHour'}"))
                .hasSize(1);
          });
      assertThat(prometheus.rules().findValuesAsText("health"))
          .hasSameSizeAs(found("alert: \\w+", RULES))
          .containsOnly("ok");
      JsonNode series = prometheus.query("{__name__=~'.+_spillway_state_heapBytes'}").get(0);
      assertThat(series.get("metric").fieldNames())
          .toIterable()
          .containsAll(found("(?<=\\{\\{|\\$labels\\.)\\w+", DASHBOARD, RULES));
      Await.untilAsserted(
          () -> assertThat(gaugeByRest(flink, "Count.spillway.largestKeys")).contains(" B, "));
    }
  }

  private static void startJob(FlinkDistribution flink, int port) throws Exception {
    flink.install("spillway.jar");
    flink.install("reporter.jar");
    flink.settings.putAll(
        Map.of(
            "state.backend.type", Backend.SPILLWAY.type(),
            "state.backend.spillable.mode", "always",
            "state.backend.spillable.disk-quota", "3 gb",
            "state.backend.spillable.metrics.per-state", "true",
            "taskmanager.memory.managed.size", "128m"));
    flink.startJobManager();
    flink.startTaskManager(
        FlinkDistribution.QUICK_START,
        Map.of(
            "metrics.reporter.prom.factory.class",
            REPORTER,
            "metrics.reporter.prom.port",
            Integer.toString(port)));
    // Its files take under half of the quota, and it runs until the cluster stops.
    flink
        .run(
            "flink",
            "run",
            "--detached",
            "--class",
            WordCount.class.getName(),
            Fork.property("job.jar"),
            "--update-passes=200")
        .assertSuccess();
  }

  private static String gaugeByRest(FlinkDistribution flink, String name) throws Exception {
    String jobs = "http://127.0.0.1:" + flink.settings.get("rest.port") + "/jobs/";
    String job = jobs + Prometheus.json(jobs).at("/jobs/0/id").asText();
    String vertex = job + "/vertices/" + Prometheus.json(job).at("/vertices/0/id").asText();
    return Prometheus.json(vertex + "/metrics?get=0." + name).at("/0/value").asText();
  }

  private static List<String> found(String pattern, Path... files) throws Exception {
    StringBuilder text = new StringBuilder();
    for (Path file : files) {
      text.append(Files.readString(file));
    }
    List<String> found =
        Pattern.compile(pattern)
            .matcher(text)
            .results()
            .map(MatchResult::group)
            .distinct()
            .collect(Collectors.toList());
    assertThat(found).isNotEmpty();
    return found;
  }
}
