package io.spillway.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Gauges;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A job that visits each id in several passes, and is run in the current {@link Setting}. A visit's
 * event time is its pass, and the only watermark comes at the end of the input.
 */
final class Job {
  private final Function<DataStream<Visit>, DataStream<Answer>> pipeline;
  private List<Backend> peers = List.of();
  private int ids = Setting.KEYS;
  private int passes = 3;
  private boolean mayStayOnHeap;

  /** Gives the backend of the first pass, if a savepoint follows that. */
  private UnaryOperator<Backend> beforeSavepoint;

  Job(Function<DataStream<Visit>, DataStream<Answer>> pipeline) {
    this.pipeline = pipeline;
  }

  Job rightOn(Backend... backends) {
    peers = List.of(backends);
    return this;
  }

  Job withPasses(int count) {
    passes = count;
    return this;
  }

  /** For a job that keeps many elements under each id. A few dozen ids would all stay pinned. */
  Job withIdsDividedBy(int divisor) {
    ids = Math.max(1, Math.max(Setting.KEYS, 10_000) / divisor);
    return this;
  }

  /** For a job whose own objects would stay on the heap even if they were spilled. */
  Job thatNeedNotSpill() {
    mayStayOnHeap = true;
    return this;
  }

  /** Takes a canonical savepoint after the first pass, and goes on from it. */
  Job restoredAfterFirstPass() {
    beforeSavepoint = backend -> backend;
    return this;
  }

  /** The same, with the first pass on another backend. */
  Job restoredAfterFirstPassOn(Backend origin) {
    beforeSavepoint = backend -> origin;
    return this;
  }

  /** Runs the job, and requires of every id each of these answers once, and no other. */
  void assertAnswers(Cluster cluster, String... texts) throws Exception {
    assertThat(peers).as("the backends that the job is right on").isNotEmpty();
    Map<String, Integer> expected =
        Arrays.stream(texts).collect(Collectors.toMap(text -> text, text -> ids));
    for (Backend backend : Setting.CURRENT == Setting.PEERS ? peers : List.of(Backend.SPILLWAY)) {
      Tally.forget();
      JobGraph job = build(backend);
      if (beforeSavepoint != null) {
        String savepoint = cluster.runToSavepoint(build(beforeSavepoint.apply(backend)), ids);
        job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint, false));
      }
      cluster.runToEnd(job);
      assertAll(
          () ->
              assertThat(Tally.idsByAnswer())
                  .as("ids by their answers, on %s", backend)
                  .isEqualTo(expected),
          this::assertSpilledAsTheSettingSays);
    }
  }

  private void assertSpilledAsTheSettingSays() {
    if (Setting.CURRENT == Setting.TIGHT) {
      assertThat(Gauges.total("spilledEntries", OtherState.NAME))
          .as("spilled entries of the other state")
          .isPositive();
    }
    long reads = storeReads("") - storeReads(OtherState.NAME);
    if (Setting.CURRENT == Setting.ROOMY && beforeSavepoint == null) {
      assertThat(reads).as("the job's reads of spilled entries").isZero();
    } else if (Setting.CURRENT == Setting.TIGHT && !mayStayOnHeap) {
      assertThat(reads).as("the job's reads of spilled entries").isGreaterThan(ids / 10);
    } else if (Setting.CURRENT == Setting.RANDOM && !mayStayOnHeap) {
      assertThat(reads).as("the job's reads of spilled entries").isPositive();
    }
  }

  private static long storeReads(String operator) {
    return Gauges.total("managedMemoryReads", operator) + Gauges.total("fileReads", operator);
  }

  private JobGraph build(Backend backend) {
    Configuration config = new Configuration();
    config.setString("state.backend.type", backend.type());
    if (Setting.CURRENT == Setting.RANDOM) {
      config.setString("state.backend.spillable.mode", "random");
    }
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config).setParallelism(1);
    int count = ids;
    DataStream<Visit> visits =
        env.fromSource(
            new GatedSource<>((long) ids * passes, at -> new Visit(at % count, (int) (at / count))),
            WatermarkStrategy.<Visit>noWatermarks()
                .withTimestampAssigner((visit, unused) -> visit.pass),
            "visits",
            Types.POJO(Visit.class));
    if (Setting.CURRENT == Setting.TIGHT) {
      visits = OtherState.beside(visits, ids, passes);
    }
    pipeline.apply(visits).sinkTo(new Tally());
    return env.getStreamGraph().getJobGraph();
  }
}
