package io.spillway.jobs.scale;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.harness.Words;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

/**
 * Values, lists and maps with a TTL fill the spill files, and an idle task gives the disk back.
 * Each kind, and each of the long lists and the long maps, is over a tenth of the state.
 */
class IdleExpiryTest {
  private static final int LETTERS = 256;
  private static final int SHORT = 2;
  private static final int LONG = 10_000;
  private static final int ONE_LASTING_IN = 64;

  @Test
  void expiredStateLeavesTheDisk() throws Exception {
    Scale.run(Scenario.class, Sizes.of("keys", 120_000, 1_500_000), Sizes.of("ttl", 5, 60));
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      int keys = Integer.parseInt(args[0]);
      Duration ttl = Duration.ofSeconds(Integer.parseInt(args[1]));
      var pipeline =
          ScaleJob.positions(2L * keys, position -> position % keys, new Expiring(keys, ttl));
      try (ScaleJob job = new ScaleJob(Map.of(), pipeline)) {
        long idleNanos = job.runTo("fill", keys).nanos;
        assertThat(job.peakFileBytes()).isPositive();
        Reading twice = job.idleFor(ttl.multipliedBy(2));
        // A busy machine may be late, so the result line tells whether this had to wait.
        Reading freed =
            job.await(
                "the files to shrink to a tenth",
                reading -> reading.fileBytes < job.peakFileBytes() / 10);
        long lasting = (keys + ONE_LASTING_IN - 1) / ONE_LASTING_IN;
        job.await(
            "all but lasting state to go",
            reading -> reading.heapEntries + reading.spilledEntries == lasting);
        job.finish("verify", 0);

        job.report(
            "%d keys with a TTL of %d s. After twice that, the files had %.1f%% of their peak; they"
                + " were under 10%% when read at %.1f s",
            keys,
            ttl.toSeconds(),
            100.0 * twice.fileBytes / job.peakFileBytes(),
            (freed.nanos - idleNanos) / 1e9);
      }
    }
  }

  /** Each key comes once to be written, and once more to show that only lasting state is left. */
  private static final class Expiring extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    private final int keys;
    private final Duration ttl;
    private transient ValueState<String> value;
    private transient ListState<String> list;
    private transient MapState<Integer, String> map;
    private transient ValueState<String> lasting;

    Expiring(int keys, Duration ttl) {
      this.keys = keys;
      this.ttl = ttl;
    }

    @Override
    public void open(OpenContext context) {
      var states = getRuntimeContext();
      value = states.getState(withTtl(new ValueStateDescriptor<>("value", Types.STRING)));
      list = states.getListState(withTtl(new ListStateDescriptor<>("list", Types.STRING)));
      map = states.getMapState(withTtl(new MapStateDescriptor<>("map", Types.INT, Types.STRING)));
      lasting = states.getState(new ValueStateDescriptor<>("lasting", Types.STRING));
    }

    private <D extends StateDescriptor<?, ?>> D withTtl(D descriptor) {
      descriptor.enableTimeToLive(StateTtlConfig.newBuilder(ttl).build());
      return descriptor;
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      long key = context.getCurrentKey();
      if (position < keys) {
        write(key);
      } else {
        verify(key);
      }
    }

    private void write(long key) throws Exception {
      value.update(word(key));
      for (int index = 0; index < (key % LONG == 0 ? LONG : SHORT); index++) {
        list.add(word(key + index));
        map.put(index, word(key - index));
      }
      if (key % ONE_LASTING_IN == 0) {
        lasting.update(word(key));
      }
    }

    private void verify(long key) throws Exception {
      checkState(
          value.value() == null && !list.get().iterator().hasNext() && map.isEmpty(),
          "Key %s has expired state",
          key);
      checkState(
          key % ONE_LASTING_IN != 0 || word(key).equals(lasting.value()),
          "Key %s has lost state that has no TTL",
          key);
    }

    private static String word(long number) {
      return Words.spell(number, LETTERS);
    }
  }
}
