package io.spillway.jobs.scale;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Words;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

/**
 * Tumbling windows gather five times the heap while the watermark stands still. A pane is one
 * window of one key. The events go round all panes, so most are added to a list that has spilled.
 */
class HeldWatermarkTest {
  private static final int HEAPS = 5;
  private static final int LETTERS = 1024;
  private static final int EVENTS_PER_PANE = 4;
  private static final int WINDOWS = 4;
  private static final long WINDOW_MS = 60_000;

  /** One bit for each pane, set when it fires. */
  private static final BitSet FIRED = new BitSet();

  @Test
  void windowsFireWithAllTheirEvents() throws Exception {
    long stateBytes = ((long) HEAPS * Scale.HEAP_MEGABYTES) << 20;
    Scale.run(Scenario.class, (int) (stateBytes / LETTERS / EVENTS_PER_PANE));
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      int panes = Integer.parseInt(args[0]);
      long events = (long) panes * EVENTS_PER_PANE;
      long stateBytes = events * LETTERS;
      try (ScaleJob job = new ScaleJob(Map.of(), env -> define(env, panes, events))) {
        job.runTo("gather", events);
        job.awaitSpilled(stateBytes);
        assertThat(FIRED.cardinality()).as("panes that fired early").isZero();
        job.runTo("release", events + WINDOWS);
        assertThat(FIRED.cardinality()).as("panes that fired").isEqualTo(panes);
        job.awaitEmptied(stateBytes);
        job.finish("end", 0);

        job.report("%d MB in %d window panes", Reading.megabytes(stateBytes), panes);
      }
    }

    private static void define(StreamExecutionEnvironment env, int panes, long events) {
      GatedSource<Tuple2<Long, String>> source =
          new GatedSource<>(events + WINDOWS, position -> eventAt(position));
      WatermarkStrategy<Tuple2<Long, String>> time =
          WatermarkStrategy.<Tuple2<Long, String>>forGenerator(context -> new Release(events))
              .withTimestampAssigner(
                  (event, previous) ->
                      event.f0 % panes % WINDOWS * WINDOW_MS + event.f0 % WINDOW_MS);
      DataStream<Tuple2<Long, String>> stream =
          env.fromSource(source, time, "Events", Types.TUPLE(Types.LONG, Types.STRING))
              .filter(event -> event.f0 < events);
      DataStreamUtils.reinterpretAsKeyedStream(
              stream, event -> event.f0 % panes / WINDOWS, Types.LONG)
          .window(TumblingEventTimeWindows.of(Duration.ofMillis(WINDOW_MS)))
          .process(new PaneCheck(panes), Types.VOID)
          .sinkTo(new DiscardingSink<>());
    }
  }

  private static Tuple2<Long, String> eventAt(long position) {
    return Tuple2.of(position, Words.spell(position, LETTERS));
  }

  /** Each record after the last event moves the watermark past one more window. */
  private static final class Release implements WatermarkGenerator<Tuple2<Long, String>> {
    private final long events;

    Release(long events) {
      this.events = events;
    }

    @Override
    public void onEvent(Tuple2<Long, String> record, long timestamp, WatermarkOutput output) {
      if (record.f0 >= events) {
        output.emitWatermark(new Watermark((record.f0 - events + 1) * WINDOW_MS - 1));
      }
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }

  private static final class PaneCheck
      extends ProcessWindowFunction<Tuple2<Long, String>, Void, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    private final int panes;

    PaneCheck(int panes) {
      this.panes = panes;
    }

    @Override
    public void process(
        Long key, Context context, Iterable<Tuple2<Long, String>> events, Collector<Void> out) {
      int pane = (int) (key * WINDOWS + context.window().getStart() / WINDOW_MS);
      checkState(
          !FIRED.get(pane) && context.currentWatermark() == context.window().maxTimestamp(),
          "Pane %s fired again, or at another window's watermark",
          pane);
      long count = 0;
      for (Tuple2<Long, String> event : events) {
        checkState(event.equals(eventAt(pane + count * panes)), "Pane %s has a wrong event", pane);
        count++;
      }
      checkState(count == EVENTS_PER_PANE, "Pane %s has %s events", pane, count);
      FIRED.set(pane);
    }
  }
}
