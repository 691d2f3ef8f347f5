package io.spillway.jobs.soak.shapes;

import io.spillway.jobs.harness.Backend;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * Sliding windows that keep their elements for a process function. A record takes a millisecond.
 */
final class Panes extends Shape {
  private static final long serialVersionUID = 1L;
  private static final AtomicLong SEEN = new AtomicLong();

  private final int keys;
  private final int panes;
  private final Items items;

  Panes(long records, int keys, int maxParallelism, int panes, Items items) {
    super(records, maxParallelism);
    this.keys = keys;
    this.panes = panes;
    this.items = items;
  }

  @Override
  long keyAt(long position) {
    return position % keys;
  }

  @Override
  DataStream<Void> process(DataStream<Long> positions) {
    DataStream<Tuple2<Long, byte[]>> elements =
        positions
            .map(items::make, Items.TYPE)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Tuple2<Long, byte[]>>forGenerator(context -> new EachSecond())
                    .withTimestampAssigner((item, none) -> item.f0));
    return DataStreamUtils.reinterpretAsKeyedStream(elements, item -> keyAt(item.f0), Types.LONG)
        .window(SlidingEventTimeWindows.of(Duration.ofSeconds(panes), Duration.ofSeconds(1)))
        .process(new Check(), Types.VOID);
  }

  @Override
  void checkEnd() {
    check(SEEN.get(), records * panes);
  }

  private final class Check
      extends ProcessWindowFunction<Tuple2<Long, byte[]>, Void, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    /** It spoils each element, which no other window may see. */
    @Override
    public void process(
        Long key, Context context, Iterable<Tuple2<Long, byte[]>> elements, Collector<Void> out) {
      long start = Math.max(0, context.window().getStart());
      long next = start + Math.floorMod(key - start, keys);
      long count = 0;
      for (Tuple2<Long, byte[]> element : elements) {
        items.check(element, next + count++ * keys);
        element.f0 = ShapeRun.BACKEND == Backend.HASHMAP ? element.f0 : -1;
      }
      check(count, (Math.min(records, context.window().getEnd()) - next + keys - 1) / keys);
      SEEN.addAndGet(count);
    }
  }

  private static final class EachSecond implements WatermarkGenerator<Tuple2<Long, byte[]>> {
    @Override
    public void onEvent(Tuple2<Long, byte[]> item, long timestamp, WatermarkOutput output) {
      if (timestamp % 1000 == 999) {
        output.emitWatermark(new Watermark(timestamp));
      }
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }
}
