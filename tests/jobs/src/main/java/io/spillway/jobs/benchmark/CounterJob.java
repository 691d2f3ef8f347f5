package io.spillway.jobs.benchmark;

import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/** The workload: names every key once, then keys at random without end, and increments each. */
final class CounterJob {
  static final int RECORDS_PER_CHECKSUM = 1 << 14;

  private static final long ENDLESS = 1L << 60;
  private static final List<Long> CHECKSUMS = Collections.synchronizedList(new ArrayList<>());

  private CounterJob() {}

  static void define(StreamExecutionEnvironment env, int keys) {
    env.setParallelism(1);
    env.getConfig().enableObjectReuse();
    DataStream<String> stream =
        env.fromSource(
            new GatedSource<String>(ENDLESS, position -> keyAt(position, keys)),
            WatermarkStrategy.noWatermarks(),
            "Keys",
            Types.STRING);
    DataStreamUtils.reinterpretAsKeyedStream(stream, key -> key, Types.STRING)
        .flatMap(new Increment(), Types.VOID)
        .name("Increment")
        .sinkTo(new DiscardingSink<>());
  }

  /** Returns the checksum of all values read in this JVM, at each multiple of a record count. */
  static List<Long> checksums() {
    return List.copyOf(CHECKSUMS);
  }

  private static String keyAt(long position, int keys) {
    // Scaling 32 random bits to the range avoids a division.
    long number = position < keys ? position : ((Words.scramble(position) >>> 32) * keys) >>> 32;
    return Words.spell(number, Words.MIN_LETTERS);
  }

  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private static final class Increment extends RichFlatMapFunction<String, Void> {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Integer> counter;
    private transient long records;
    private transient long checksum;

    @Override
    public void open(OpenContext context) {
      counter = getRuntimeContext().getState(new ValueStateDescriptor<>("counter", Types.INT));
    }

    @Override
    public void flatMap(String key, Collector<Void> out) throws Exception {
      Integer found = counter.value();
      int read = found == null ? 0 : found;
      // Starting at the key's hash makes the value of another key show in the checksum. It also
      // keeps counters out of Integer's cache, which they would otherwise leave in mid-run.
      counter.update(found == null ? key.hashCode() : read + 1);
      checksum = (Long.rotateLeft(checksum, 5) + read) * 0x9E3779B97F4A7C15L;
      if (++records % RECORDS_PER_CHECKSUM == 0) {
        CHECKSUMS.add(checksum);
      }
    }
  }
}
