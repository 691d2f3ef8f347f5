package io.spillway.jobs.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import io.spillway.jobs.harness.Await;
import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.wordcount.WordCount;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code top} from the jar alone, against a real cluster and against what is none. */
@Tag("distribution")
class TopTest {
  private static final String SUBMITTED = "Job has been submitted with JobID ";

  @Test
  void showsARunningJobPipedAsJsonAndOnATerminal(@TempDir Path directory) throws Exception {
    try (FlinkDistribution flink = new FlinkDistribution(directory)) {
      flink.install("spillway.jar");
      flink.settings.putAll(
          Map.of(
              "state.backend.type", "spillway",
              "state.backend.spillable.heap-usage.spill-threshold", "60%",
              "state.backend.spillable.mode", "always",
              "state.backend.spillable.metrics.insights", "plain",
              "metrics.fetcher.update-interval", "1 s",
              "taskmanager.numberOfTaskSlots", "2"));
      flink.startCluster();
      String url = "127.0.0.1:" + flink.settings.get("rest.port");
      Await.untilAsserted(
          () -> assertThat(top(url).output).contains("No job is running at http://" + url));

      String id = submit(flink);
      Await.untilAsserted(
          () ->
              assertThat(top(url).output)
                  .contains("Advice: ", "Hottest keys of count: ")
                  .doesNotContain("too early"));
      assertThat(top("http://" + url + "/#/overview").assertSuccess().output)
          .contains("Job 'Word count' " + id, "State count: ")
          .containsPattern("OPERATOR +TASKS +TIME.*\nCount +1 +[1-9]\\d*% +[1-9][\\d,]+ ")
          .doesNotContain("\033");

      String json = top(url, "--json", "--job", id).assertSuccess().output;
      JsonNode operator =
          new ObjectMapper().readTree(json.substring(json.indexOf('{'))).at("/jobs/0/operators/0");
      assertThat(operator.get("name").asText()).isEqualTo("Count");
      assertThat(operator.get("spilledBytes").asLong()).isPositive();
      assertThat(operator.get("storeTimeShare").asDouble())
          .isPositive()
          .isLessThan(operator.get("timeShare").asDouble());

      // script gives the command a terminal, and passes Ctrl-C on to it.
      Path screen = directory.resolve("screen");
      Process live =
          new ProcessBuilder("script", "-qefc", String.join(" ", command(url)), "/dev/null")
              .redirectOutput(screen.toFile())
              .start();
      try {
        Await.untilAsserted(
            () ->
                assertThat(Files.readString(screen).split("\033\\[2J", -1)).hasSizeGreaterThan(2));
        live.getOutputStream().write(3);
        live.getOutputStream().flush();
        assertThat(live.waitFor(1, TimeUnit.MINUTES)).isTrue();
      } finally {
        live.destroy();
      }
      assertThat(Files.readString(screen)).contains("Ctrl-C ends.", "Advice: ");

      flink.run("flink", "cancel", id).assertSuccess();
      assertThat(top(url, "--job", id).output)
          .contains("No job '" + id + "' is running", "Word count: CANCELED");
      submit(flink, "-Dstate.backend.type=hashmap");
      Await.untilAsserted(
          () -> {
            Fork other = top(url);
            assertThat(other.output).contains("Job 'Word count' has no keyed state on Spillway");
            assertThat(other.exitCode).isEqualTo(3);
          });
    }
  }

  @Test
  void saysWhatIsWrongWithAnAddress() throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/pages",
        exchange -> {
          byte[] page = "<html><body>Please log in</body></html>".getBytes(StandardCharsets.UTF_8);
          exchange.sendResponseHeaders(200, page.length);
          exchange.getResponseBody().write(page);
          exchange.close();
        });
    server.start();
    String url = "http://127.0.0.1:" + server.getAddress().getPort();
    try {
      assertThat(top(url).output).contains("answered with status 404 for /jobs/overview");
      assertThat(top(url + "/pages").output).contains("answered with something that is not JSON");
    } finally {
      server.stop(0);
    }
    Fork silent = top(url);
    assertThat(silent.output)
        .contains("No Flink cluster answers at " + url)
        .doesNotContain("\tat ");
    assertThat(silent.exitCode).isEqualTo(3);
    assertThat(top("file:///checkpoints").output).contains("is not a URL");
    assertThat(top().exitCode).isEqualTo(2);
  }

  private static String submit(FlinkDistribution flink, String... settings) throws Exception {
    List<String> args = new ArrayList<>(List.of("run", "--detached"));
    args.addAll(List.of(settings));
    args.addAll(
        List.of(
            "--class",
            WordCount.class.getName(),
            Fork.property("job.jar"),
            "--words=100",
            "--update-passes=1500000"));
    // The client then fails, because a detached job has no counts to confirm.
    Fork client = flink.run("flink", args.toArray(new String[0]));
    assertThat(client.output).contains(SUBMITTED);
    return client.linesWith(SUBMITTED).get(0).replace(SUBMITTED, "");
  }

  private static Fork top(String... args) throws Exception {
    ProcessBuilder process = new ProcessBuilder(command(args));
    process.environment().remove("FLINK_HOME");
    return Fork.run(process);
  }

  private static List<String> command(String... args) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-jar",
                Fork.property("spillway.jar"),
                "top"));
    command.addAll(List.of(args));
    return command;
  }
}
