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
  private static final String SUBMITTED = "Job has been submitted with JobID ";
  private static final Path FILES = Path.of(Fork.property("monitoring.dir"));
  private static final Path DASHBOARD = FILES.resolve("grafana-dashboard.json");
  private static final Path RULES = FILES.resolve("prometheus-alerts.yml");

  @Test
  void everyNameIsScrapedAndEveryPanelHasData(@TempDir Path directory) throws Exception {
    int port = Loopback.freePort();
    try (FlinkDistribution flink = new FlinkDistribution(directory);
        Prometheus prometheus = new Prometheus(directory, port, RULES)) {
      startCluster(flink, port);
      // Its files take under half of the quota.
      submit(flink, "--words=4200000");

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

      String fewKeys = submit(flink, "--words=3");
      Await.untilAsserted(
          () ->
              assertThat(gaugeByRest(flink, fewKeys, "Count.spillway.hottestKeys"))
                  .matches("count:( \\p{XDigit}{16} 3\\d\\.\\d%,?){3}"));
    }
  }

  private static void startCluster(FlinkDistribution flink, int port) throws Exception {
    flink.install("spillway.jar");
    flink.install("reporter.jar");
    flink.settings.putAll(
        Map.of(
            "state.backend.type",
            Backend.SPILLWAY.type(),
            "state.backend.spillable.mode",
            "always",
            "state.backend.spillable.disk-quota",
            "3 gb",
            "state.backend.spillable.metrics.per-state",
            "true",
            "taskmanager.memory.managed.size",
            "256m",
            "taskmanager.numberOfTaskSlots",
            "2"));
    flink.startJobManager();
    flink.startTaskManager(
        FlinkDistribution.QUICK_START,
        Map.of(
            "metrics.reporter.prom.factory.class",
            REPORTER,
            "metrics.reporter.prom.port",
            Integer.toString(port)));
  }

  /** Starts a word count that runs until the cluster stops, and returns its id. */
  private static String submit(FlinkDistribution flink, String words) throws Exception {
    Fork client =
        flink.run(
            "flink",
            "run",
            "--detached",
            "--class",
            WordCount.class.getName(),
            Fork.property("job.jar"),
            words,
            "--update-passes=500000");
    // The client then fails, because a detached job has no counts to confirm.
    assertThat(client.output).contains(SUBMITTED);
    return client.linesWith(SUBMITTED).get(0).replace(SUBMITTED, "");
  }

  private static String gaugeByRest(FlinkDistribution flink, String id, String name)
      throws Exception {
    String job = "http://127.0.0.1:" + flink.settings.get("rest.port") + "/jobs/" + id;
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
