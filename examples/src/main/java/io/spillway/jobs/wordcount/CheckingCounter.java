package io.spillway.jobs.wordcount;

import io.spillway.jobs.wordcount.Script.Phase;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.util.Collector;

/** Counts (word, position) records, and fails the job on any count that is not the script's. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState before anything else.
final class CheckingCounter extends RichFlatMapFunction<Tuple2<String, Long>, Void>
    implements CheckpointedFunction {
  /** The accumulator that gets the number of checked records, once the last has been checked. */
  static final String CHECKED = "checkedRecords";

  private static final long serialVersionUID = 1L;

  private final Script script;
  private transient ValueState<Integer> count;
  private transient ListState<Long> checkpointedChecked;
  private transient long checked;

  CheckingCounter(Script script) {
    this.script = script;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    count = context.getKeyedStateStore().getState(new ValueStateDescriptor<>("count", Types.INT));
    checkpointedChecked =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>(CHECKED, Types.LONG));
    for (long restored : checkpointedChecked.get()) {
      checked = restored;
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    checkpointedChecked.update(List.of(checked));
  }

  @Override
  public void flatMap(Tuple2<String, Long> record, Collector<Void> out) throws Exception {
    long position = record.f1;
    if (position != checked) {
      throw new IllegalStateException("Record " + position + " came in place of " + checked);
    }
    checkAndCount(script, position, count);
    if (++checked == script.length()) {
      getRuntimeContext().getLongCounter(CHECKED).add(checked);
    }
  }

  static void checkAndCount(Script script, long position, ValueState<Integer> count)
      throws IOException {
    Phase phase = script.phaseAt(position);
    Integer found = count.value();
    Integer expected = script.countBefore(position);
    if (!Objects.equals(found, expected)) {
      throw new IllegalStateException(
          String.format(
              "Wrong count at record %d (%s): found %s, expected %s, for the word %s",
              position, phase, found, expected, script.wordAt(position)));
    }

    if (phase == Phase.GROW || phase == Phase.UPDATE) {
      count.update((found == null ? 0 : found) + script.occurrencesAt(position));
    } else if (phase == Phase.SHRINK && !script.isKeptAt(position)) {
      count.clear();
    }
  }
}
