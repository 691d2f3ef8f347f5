package io.spillway.jobs.harness;

import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** A cluster in this JVM. Jobs with a {@link GatedSource} must run one after another. */
public final class LocalCluster implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";

  public final MiniCluster flink;

  public LocalCluster(Map<String, String> settings) throws Exception {
    this(settings, 3, 96);
  }

  public LocalCluster(Map<String, String> settings, int slots, int managedMegabytes)
      throws Exception {
    Configuration config = Configuration.fromMap(settings);
    config.setString("jobmanager.bind-host", LOOPBACK);
    config.setString("taskmanager.bind-host", LOOPBACK);
    config.setString("rest.address", LOOPBACK);
    config.setString("rest.bind-address", LOOPBACK);
    config.setString("rest.bind-port", "0");
    config.setString("taskmanager.memory.managed.size", managedMegabytes + "m");
    config.setString("taskmanager.memory.network.min", "8m");
    config.setString("taskmanager.memory.network.max", "8m");
    config.setString("metrics.reporter.embedded.factory.class", Gauges.class.getName());
    flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(slots)
                .build());
    flink.start();
  }

  /** Starts a job, and returns the closed gate in front of its source. */
  public Gate submit(JobGraph job) throws Exception {
    Gauges.forget();
    Gate gate = Gate.install();
    flink.runDetached(job);
    return gate;
  }

  public boolean allTasksRun(JobID job) throws Exception {
    for (AccessExecutionVertex task :
        flink.getExecutionGraph(job).get().getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
    }
    return true;
  }

  /** Returns the sum of one of Spillway's gauges over the latest job's subtasks. */
  public long gauge(String name) {
    return gauge(name, "");
  }

  /** The same, for the operators whose names start with {@code operator}. */
  public long gauge(String name, String operator) {
    return Gauges.total(name, operator);
  }

  @Override
  public void close() throws Exception {
    flink.close();
  }
}
