package io.spillway.sql;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** The one MiniCluster of all tests. It listens on loopback only, and runs one job at a time. */
final class Cluster implements ExtensionContext.Store.CloseableResource {
  static final int MANAGED_MEGABYTES = 96;

  private static final String LOOPBACK = "127.0.0.1";

  private final MiniCluster flink;

  private Cluster() {
    Configuration config =
        Configuration.fromMap(
            Map.of(
                "rest.address", LOOPBACK,
                "rest.bind-address", LOOPBACK,
                "rest.bind-port", "0",
                "jobmanager.bind-host", LOOPBACK,
                "taskmanager.bind-host", LOOPBACK,
                "taskmanager.memory.managed.size", MANAGED_MEGABYTES + " mb",
                "metrics.reporter.gauges.factory.class", Gauges.class.getName()));
    flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(LOOPBACK)
                .setNumTaskManagers(1)
                .setNumSlotsPerTaskManager(1)
                .build());
    try {
      flink.start();
    } catch (Exception e) {
      throw new AssertionError("The cluster did not start", e);
    }
  }

  /** Runs a job to its end, and returns what its {@link ResultSink}s held. */
  Map<String, Map<String, Integer>> run(StreamExecutionEnvironment job) throws Exception {
    Gauges.forget();
    ResultSink.forget();
    EventSource.forget();
    JobID id =
        flink.submitJob(job.getStreamGraph().getJobGraph()).get(1, TimeUnit.MINUTES).getJobID();
    var result = flink.requestJobResult(id);
    try {
      // This throws the failure of a job that did not finish.
      result.get(3, TimeUnit.MINUTES).toJobExecutionResult(Cluster.class.getClassLoader());
    } finally {
      if (!result.isDone()) {
        flink.cancelJob(id);
      }
    }
    return ResultSink.results();
  }

  @Override
  public void close() throws Exception {
    flink.close();
  }

  /** Passes the cluster to test methods, and stops it after the last one. */
  static final class Shared implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Cluster.class;
    }

    @Override
    public Cluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Cluster.class, type -> new Cluster(), Cluster.class);
    }
  }
}
