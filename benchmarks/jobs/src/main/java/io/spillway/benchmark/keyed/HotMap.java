package io.spillway.benchmark.keyed;

import io.spillway.benchmark.runner.Meter;
import io.spillway.benchmark.runner.Sizes;
import io.spillway.benchmark.runner.Workload;
import io.spillway.jobs.harness.EndlessSource;
import io.spillway.jobs.harness.Words;
import java.util.Map;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/** One map that every record uses. {@link Sizes#keys} is the number of its entries. */
enum HotMap implements Workload {
  /** Gets a random entry, and puts a changed copy. */
  GET_AND_PUT,

  /** Does the same, and then reads every key and value. Each entry counts as a record. */
  ITERATE;

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    boolean iterates = this == ITERATE;
    new Use(sizes.keys, iterates).addTo(env, new Steps(sizes.keys, iterates), 1);
  }

  @Override
  public long fillSteps(Sizes sizes) {
    return sizes.keys;
  }

  private static final class Steps extends EndlessSource<Long> {
    private static final long serialVersionUID = 1L;

    private final int entries;
    private final boolean iterates;

    Steps(int entries, boolean iterates) {
      this.entries = entries;
      this.iterates = iterates;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
      return new Reader<>(context) {
        private final Meter meter = new Meter();
        private long next;

        @Override
        protected boolean step(ReaderOutput<Long> output) {
          output.collect(next);
          if (iterates && next >= entries) {
            meter.emitted(entries);
          } else {
            meter.emitted();
          }
          next++;
          return true;
        }
      };
    }
  }

  private static final class Use extends LargeMapFunction {
    private static final long serialVersionUID = 1L;

    private final boolean iterates;

    Use(int entries, boolean iterates) {
      super(entries);
      this.iterates = iterates;
    }

    @Override
    public void processElement(Long step, Context context, Collector<Void> out) throws Exception {
      if (step < entries) {
        add(step);
        return;
      }
      Long mapKey = mapKey(Math.floorMod(Words.scramble(step), entries));
      byte[] value = map.get(mapKey);
      map.put(mapKey, Payloads.changed(value));
      checksum.add(iterates ? sumOfEntries() : Payloads.digest(value));
    }

    /** Backends iterate in different orders, which a sum does not show. */
    private long sumOfEntries() throws Exception {
      long sum = 0;
      for (Map.Entry<Long, byte[]> entry : map.entries()) {
        sum += entry.getKey() ^ Payloads.digest(entry.getValue());
      }
      return sum;
    }
  }
}
