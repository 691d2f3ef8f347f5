package io.spillway.benchmark.keyed;

import io.spillway.benchmark.runner.BoundedWorkload;
import io.spillway.benchmark.runner.Race;
import io.spillway.benchmark.runner.RaceSource;
import io.spillway.benchmark.runner.Sizes;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/**
 * Fills a few maps in the random order of their keys. Once restored, it reads a sample of them back
 * instead. {@link Sizes#keys} is the number of entries in all maps together.
 */
final class RandomMaps implements BoundedWorkload {
  static final int MAPS = 16;

  /** It has no factor in common with the number of maps, so the sample is from all of them. */
  private static final int ENTRIES_PER_SAMPLE = 61;

  @Override
  public void define(StreamExecutionEnvironment env, Sizes sizes) {
    new FillOrRead(sizes.keys).addTo(env, new RaceSource(records(sizes)), MAPS);
  }

  @Override
  public long records(Sizes sizes) {
    return sizes.keys;
  }

  private static final class FillOrRead extends LargeMapFunction implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    private boolean restored;

    FillOrRead(int entries) {
      super(entries);
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {
      restored = context.isRestored();
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}

    @Override
    public void processElement(Long step, Context context, Collector<Void> out) throws Exception {
      if (!restored) {
        add(step);
      } else if (step % ENTRIES_PER_SAMPLE == 0) {
        checksum.add(Payloads.digest(map.get(mapKey(step))));
      }
      if (step == entries - 1) {
        Race.finish();
      }
    }
  }
}
