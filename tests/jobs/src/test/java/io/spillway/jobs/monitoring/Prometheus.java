package io.spillway.jobs.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.Loopback;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A Prometheus server on the loopback address, which scrapes one port every second. */
final class Prometheus implements AutoCloseable {
  private final String address = Loopback.ADDRESS + ":" + Loopback.freePort();
  private final Process process;

  Prometheus(Path directory, int scrapedPort, Path rules) throws IOException {
    Path config =
        Files.write(
            directory.resolve("prometheus.yml"),
            List.of(
                "global: {scrape_interval: 1s, evaluation_interval: 1s}",
                "rule_files: ['" + rules + "']",
                "scrape_configs:",
                "- {job_name: flink, static_configs: [targets: ['127.0.0.1:"
                    + scrapedPort
                    + "']]}"));
    try {
      process =
          new ProcessBuilder(
                  "prometheus",
                  "--config.file=" + config,
                  "--storage.tsdb.path=" + directory.resolve("data"),
                  "--web.listen-address=" + address,
                  "--log.level=warn")
              .inheritIO()
              .start();
    } catch (IOException e) {
      throw new IOException("This test needs prometheus on the PATH. Debian has a package.", e);
    }
  }

  static JsonNode json(String url) throws IOException {
    return new ObjectMapper().readTree(URI.create(url).toURL());
  }

  /** The series that an expression has now. */
  JsonNode query(String expression) throws IOException {
    return ask("query?query=" + URLEncoder.encode(expression, UTF_8)).get("result");
  }

  /** The rules of the first group, with their states. */
  JsonNode rules() throws IOException {
    return ask("rules").at("/groups/0/rules");
  }

  private JsonNode ask(String request) throws IOException {
    return json("http://" + address + "/api/v1/" + request).get("data");
  }

  @Override
  public void close() {
    Command.stop(process.toHandle());
  }
}
