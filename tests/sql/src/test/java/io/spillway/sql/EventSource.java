package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichSourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.types.Row;

/**
 * A shop's events, which depend on the seed alone. Timestamps are unique and out of order, but
 * never late. If told to fail, the source waits halfway for a checkpoint, goes on a little, and
 * throws.
 */
@SuppressWarnings("deprecation") // The newer source API cannot wait for a checkpoint as briefly.
final class EventSource extends RichSourceFunction<Row>
    implements CheckpointedFunction, CheckpointListener {
  static final long SEED = Long.getLong("seed", 1);

  private static final long serialVersionUID = 1L;
  private static final int EVENTS = 4_096;
  private static final int HALFWAY = EVENTS / 2;
  private static final int FAILURE_POSITION = HALFWAY + EVENTS / 8;
  private static final int EVENTS_PER_WATERMARK = 64;
  private static final long START_MS = 1_700_000_000_000L;
  private static final long STEP_MS = 100;
  private static final List<String> KINDS = List.of("order", "order", "payment", "price");
  private static final List<Integer> RESTORED_POSITIONS = new CopyOnWriteArrayList<>();

  private final boolean fails;
  private transient ListState<Integer> saved;
  private int position;
  private volatile long firstCheckpointAtHalfway = Long.MAX_VALUE;
  private volatile boolean halfwayCompleted;
  private volatile boolean cancelled;

  private EventSource(boolean fails) {
    this.fails = fails;
  }

  static DataStream<Row> addTo(StreamExecutionEnvironment job, boolean fails) {
    String[] names = {"id", "kind", "buyer", "item", "amount"};
    return job.addSource(
        new EventSource(fails),
        "events",
        Types.ROW_NAMED(names, Types.INT, Types.STRING, Types.STRING, Types.INT, Types.INT));
  }

  static void forget() {
    RESTORED_POSITIONS.clear();
  }

  /** Checks that the last job restarted, from a checkpoint taken shortly before the failure. */
  static void assertRestoredOnceInTheMiddle() {
    assertThat(RESTORED_POSITIONS).as("positions that the source went on from").hasSize(1);
    assertThat(RESTORED_POSITIONS.get(0)).isBetween(HALFWAY, FAILURE_POSITION);
  }

  @Override
  public void run(SourceContext<Row> out) throws InterruptedException {
    boolean failing = fails && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0;
    while (position < EVENTS && !cancelled) {
      if (failing && position == HALFWAY && !halfwayCompleted) {
        Thread.sleep(10);
      } else if (failing && position == FAILURE_POSITION) {
        throw new IllegalStateException("The planned failure");
      } else {
        synchronized (out.getCheckpointLock()) {
          emitNext(out);
        }
      }
    }
  }

  private void emitNext(SourceContext<Row> out) {
    SplittableRandom random = new SplittableRandom(SEED * EVENTS + position);
    Row event =
        Row.of(
            position,
            KINDS.get(random.nextInt(KINDS.size())),
            "buyer " + random.nextInt(150),
            random.nextInt(200),
            random.nextInt(100));
    // Flipping low bits shuffles time only between two watermarks.
    out.collectWithTimestamp(event, START_MS + (position ^ 21) * STEP_MS);
    position++;
    if (position % EVENTS_PER_WATERMARK == 0) {
      out.emitWatermark(new Watermark(START_MS + position * STEP_MS - 1));
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    saved =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("position", Types.INT));
    for (int restored : saved.get()) {
      position = restored;
      RESTORED_POSITIONS.add(restored);
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    saved.update(List.of(position));
    if (position == HALFWAY) {
      firstCheckpointAtHalfway = Math.min(firstCheckpointAtHalfway, context.getCheckpointId());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    if (checkpointId >= firstCheckpointAtHalfway) {
      halfwayCompleted = true;
    }
  }
}
