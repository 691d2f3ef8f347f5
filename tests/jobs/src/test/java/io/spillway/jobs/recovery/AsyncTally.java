package io.spillway.jobs.recovery;

import io.spillway.jobs.harness.GatedSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.v2.ListState;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/** A State V2 function that visits each key once a lap, and fails unless its state is exact. */
final class AsyncTally extends RichFlatMapFunction<Long, Long> {
  static final long KEYS = 2_000;
  static final int LAPS = 3;
  static final String CHECKED = "checked";

  private static final long serialVersionUID = 1L;

  private final LongCounter checked = new LongCounter();
  private transient ValueState<Visit> last;
  private transient ListState<Long> all;
  private transient MapState<Long, Visit> byLap;

  static JobGraph job(Settings settings) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings.config);
    env.fromSource(
            new GatedSource<Long>(LAPS * KEYS, position -> position),
            WatermarkStrategy.noWatermarks(),
            "Positions",
            Types.LONG)
        .uid("positions")
        .setParallelism(1)
        .keyBy(position -> position % KEYS, Types.LONG)
        .enableAsyncState()
        .flatMap(new AsyncTally(), Types.LONG)
        .uid("tally");
    return env.getStreamGraph().getJobGraph();
  }

  @Override
  public void open(OpenContext unused) {
    var visits = Types.POJO(Visit.class);
    last = getRuntimeContext().getState(new ValueStateDescriptor<>("last", visits));
    all = getRuntimeContext().getListState(new ListStateDescriptor<>("all", Types.LONG));
    byLap = getRuntimeContext().getMapState(new MapStateDescriptor<>("laps", Types.LONG, visits));
    getRuntimeContext().addAccumulator(CHECKED, checked);
  }

  @Override
  public void flatMap(Long position, Collector<Long> out) {
    last.asyncValue()
        .thenAccept(
            before -> {
              if (position >= KEYS) {
                check(position, before);
              }
              Visit visit = new Visit();
              visit.position = position;
              last.update(visit);
              all.add(position);
              byLap.put(position / KEYS, visit);
            });
  }

  private void check(long position, Visit before) {
    List<Long> expected =
        LongStream.iterate(position % KEYS, earlier -> earlier < position, each -> each + KEYS)
            .boxed()
            .collect(Collectors.toList());
    List<Long> listed = new ArrayList<>();
    all.get().forEach(listed::add);
    List<Long> mapped = new ArrayList<>();
    byLap.values().forEach(visit -> mapped.add(visit.position));
    mapped.sort(null);
    if (before.position != position - KEYS
        || !listed.equals(expected)
        || !mapped.equals(expected)) {
      throw new IllegalStateException("Wrong state at " + position + ": " + listed + mapped);
    }
    checked.add(1);
  }

  /** A type that the tool cannot load. */
  public static final class Visit {
    public long position;
  }
}
