package io.spillway.jobs.soak.cluster;

import io.spillway.jobs.harness.FlinkDistribution;
import io.spillway.jobs.harness.Scratch;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.MessageHeaders;
import org.apache.flink.runtime.rest.messages.MessageParameters;
import org.apache.flink.runtime.rest.messages.ResponseBody;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * A JobManager of the distribution, with Spillway in {@code lib}. All tests share it, one at a
 * time, and each brings its own {@link TaskManager}s.
 */
final class Session implements AutoCloseable, ExtensionContext.Store.CloseableResource {
  private final Scratch scratch = new Scratch();

  final FlinkDistribution flink = new FlinkDistribution(scratch.root());
  final RestClusterClient<String> rest;

  private Session() throws Exception {
    this(flink -> {});
  }

  /** A session that is not shared, on a distribution that {@code prepare} has changed. */
  Session(ThrowingConsumer<FlinkDistribution, IOException> prepare) throws Exception {
    prepare.accept(flink);
    flink.install("spillway.jar");
    flink.install("stalling.jar");
    flink.settings.putAll(
        Map.of(
            "jobmanager.memory.process.size", "768m",
            "taskmanager.load-balance.mode", "SLOTS",
            // Two heartbeats that cannot be sent give a killed process away. A busy one has time.
            "heartbeat.interval", "500 ms",
            "heartbeat.timeout", "3 min",
            "pekko.ask.timeout", "2 min",
            "web.refresh-interval", "10 ms",
            "metrics.fetcher.update-interval", "200 ms",
            "rest.retry.delay", "100 ms",
            "rest.retry.max-attempts", "1200"));
    // After this time Flink fails a job at once if no TaskManager has registered yet.
    flink.settings.put("resourcemanager.standalone.start-up-time", "1 d");
    flink.startJobManager();
    rest = new RestClusterClient<>(Configuration.fromMap(flink.settings), "session");
  }

  <P extends MessageParameters, R extends ResponseBody> R ask(
      MessageHeaders<EmptyRequestBody, R, P> request, P parameters) throws Exception {
    return rest.sendRequest(request, parameters, EmptyRequestBody.getInstance()).get();
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(rest, flink, scratch);
  }

  /** Hands the session to tests, and starts it for the first that asks. */
  static final class Shared implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Session.class;
    }

    @Override
    public Session resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Session.class);
    }
  }
}
