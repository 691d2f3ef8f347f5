package io.spillway.benchmark.sql.nexmarklike;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.benchmark.runner.Checksum;
import io.spillway.benchmark.runner.Race;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.sql.SqlJobs;
import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.EmbeddedJob;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each query has the operators that it stands for, and one result however it is run. */
@Timeout(120)
class QueryTest {
  private static final Sizes SIZES = new Sizes(5_000, 0, 0, 0);

  private static Configuration defaults;
  private static MiniCluster cluster;

  @BeforeAll
  static void startCluster(@TempDir Path scratch) throws Exception {
    defaults = EmbeddedJob.defaults(scratch);
    defaults.setString("taskmanager.memory.managed.size", "128m");
    defaults.setString("state.backend.spillable.mode", "random");
    SqlJobs.SETTINGS.forEach(defaults::setString);
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(defaults)
                .setCommonBindAddress("127.0.0.1")
                .build());
    cluster.start();
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @ParameterizedTest
  @EnumSource
  void agrees(Query query) throws Exception {
    List<String> expected = checksum(query, false, Backend.HASHMAP);

    assertThat(expected).hasSize(2);
    assertThat(checksum(query, false, Backend.SPILLWAY)).isEqualTo(expected);
    assertThat(checksum(query, true, Backend.SPILLWAY)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "Q4, false, Join GroupAggregate",
    "Q4, true, Join LocalGroupAggregate GlobalGroupAggregate MiniBatchAssigner",
    "Q7, false, Join GlobalWindowAggregate",
    "Q9, false, Join Rank",
    "Q16, false, GroupAggregate",
    "Q16, true, LocalGroupAggregate GlobalGroupAggregate MiniBatchAssigner",
    "Q18, false, Deduplicate",
    "Q19, false, Rank",
    "Q20, false, Join"
  })
  void isPlannedWith(Query query, boolean miniBatch, String operators) {
    assertThat(plan(query, miniBatch, Backend.HASHMAP).getStreamGraph().getStreamNodes())
        .map(StreamNode::getOperatorName)
        .map(name -> name.replaceAll("\\[.*", ""))
        .contains(operators.split(" "));
  }

  private static StreamExecutionEnvironment plan(Query query, boolean miniBatch, Backend backend) {
    Configuration config = new Configuration(defaults);
    config.setString("state.backend.type", backend.type());
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(config);
    job.setParallelism(1).setMaxParallelism(8);
    new QueryWorkload(query, miniBatch).define(job, SIZES);
    return job;
  }

  private static List<String> checksum(Query query, boolean miniBatch, Backend backend)
      throws Exception {
    JobGraph graph = plan(query, miniBatch, backend).getStreamGraph().getJobGraph();
    Race.start();
    cluster.runDetached(graph);
    CompletableFuture<JobResult> result = cluster.requestJobResult(graph.getJobID());
    try {
      while (Race.isRunning()) {
        if (result.isDone()) {
          // The job stays open, so this throws its failure.
          result.get().toJobExecutionResult(QueryTest.class.getClassLoader());
        }
        Thread.sleep(5);
      }
      return Checksum.marks().get(FinalResultSink.SERIES);
    } finally {
      cluster.cancelJob(graph.getJobID());
      result.get();
    }
  }
}
