package io.spillway.jobs.recovery;

import io.spillway.jobs.harness.GatedSource;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The job around a {@link Ledger}. A TaskManager loads this class, so it uses no test library. */
public final class Pipeline {
  /** The name of the ledger's operator, and of its task. */
  public static final String LEDGER = "Ledger";

  private Pipeline() {}

  /** {@code atSource} adds whatever should run in the source's task. */
  public static JobGraph of(
      Plan plan, Settings settings, UnaryOperator<DataStream<Long>> atSource) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings.config);
    DataStream<Long> positions =
        env.fromSource(
                new GatedSource<Long>(plan.length(), position -> position),
                WatermarkStrategy.<Long>forGenerator(context -> new Watermarks())
                    .withTimestampAssigner((position, unused) -> position),
                "Positions",
                Types.LONG)
            .uid("positions")
            .setParallelism(1);
    KeyedStream<Long, Long> keyed = atSource.apply(positions).keyBy(plan::keyAt, Types.LONG);
    (settings.isStateV2 ? keyed.enableAsyncState() : keyed)
        .process(new Ledger(plan, settings.isStateV2, settings.appliesTtl()), Types.VOID)
        .name(LEDGER)
        .uid("ledger")
        .filter(new Brakes())
        .uid("brakes")
        .startNewChain();
    return env.getStreamGraph().getJobGraph();
  }

  /** Throws unless the job has ended by checking every key. */
  public static void assertAudited(Plan plan, JobExecutionResult result) {
    Long audited = result.getAccumulatorResult(Ledger.AUDITED);
    if (audited == null || audited != plan.accounts + 2) {
      throw new AssertionError("Audited " + audited + " keys of " + (plan.accounts + 2));
    }
  }

  /** Follows the positions and not the clock, so that the same timers fire in each round. */
  private static final class Watermarks implements WatermarkGenerator<Long> {
    @Override
    public void onEvent(Long position, long time, WatermarkOutput output) {
      if (position % 200 == 199) {
        output.emitWatermark(new Watermark(time));
      }
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }
}
