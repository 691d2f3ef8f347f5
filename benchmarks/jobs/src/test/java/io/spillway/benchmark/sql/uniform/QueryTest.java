package io.spillway.benchmark.sql.uniform;

import static org.assertj.core.api.Assertions.assertThat;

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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each query of the benchmark gives the same results on Spillway as on hashmap. */
@Timeout(120)
class QueryTest {
  /** With laps of two watermarks, the last cut is at the end of the third lap. */
  private static final int CUTS = 3;

  private static Configuration defaults;
  private static MiniCluster cluster;

  @BeforeAll
  static void startCluster(@TempDir Path scratch) throws Exception {
    defaults = EmbeddedJob.defaults(scratch);
    defaults.setString("taskmanager.memory.managed.size", "128m");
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
    List<Long> expected = checksums(query, Backend.HASHMAP);

    assertThat(expected)
        .as("a result that has rows and keeps changing")
        .doesNotContain(0L)
        .doesNotHaveDuplicates();
    assertThat(checksums(query, Backend.SPILLWAY)).isEqualTo(expected);
  }

  private static List<Long> checksums(Query query, Backend backend) throws Exception {
    Configuration config = new Configuration(defaults);
    config.setString("state.backend.type", backend.type());
    config.setString("state.backend.spillable.mode", "random");
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(config);
    job.setParallelism(1).setMaxParallelism(8);
    Cuts cuts = new QueryWorkload(query).addTo(job, Generator.LAP_UNIT);

    JobGraph graph = job.getStreamGraph().getJobGraph();
    cluster.runDetached(graph);
    CompletableFuture<JobResult> result = cluster.requestJobResult(graph.getJobID());
    try {
      while (cuts.checksums().size() < CUTS) {
        if (result.isDone()) {
          // The job is endless, so this throws its failure.
          result.get().toJobExecutionResult(QueryTest.class.getClassLoader());
        }
        Thread.sleep(5);
      }
      return cuts.checksums().subList(0, CUTS);
    } finally {
      cluster.cancelJob(graph.getJobID());
      result.get();
    }
  }
}
