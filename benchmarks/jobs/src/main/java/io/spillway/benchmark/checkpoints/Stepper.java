package io.spillway.benchmark.checkpoints;

import static java.util.Objects.requireNonNull;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.Collector;

/**
 * Carries out a workload's steps. It fails if an entry is missing, so a restore cannot gain by
 * losing state.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
final class Stepper extends RichFlatMapFunction<Workload.Step, Void> {
  private static final long serialVersionUID = 1L;

  private final Workload workload;
  private transient ValueState<Integer> counter;
  private transient MapState<String, Integer> map;
  private transient ValueState<RowData> row;
  private transient ValueState<Tally> pojo;

  Stepper(Workload workload) {
    this.workload = workload;
  }

  @Override
  public void open(OpenContext context) {
    if (workload == Workload.COUNTERS) {
      counter = getRuntimeContext().getState(new ValueStateDescriptor<>("counter", Types.INT));
    } else if (workload == Workload.MAP) {
      map =
          getRuntimeContext().getMapState(new MapStateDescriptor<>("map", Types.STRING, Types.INT));
    } else if (workload == Workload.ROWS) {
      row =
          getRuntimeContext()
              .getState(
                  new ValueStateDescriptor<>(
                      "row", InternalTypeInfo.ofFields(VarCharType.STRING_TYPE, new IntType())));
    } else {
      pojo = getRuntimeContext().getState(new ValueStateDescriptor<>("pojo", Tally.class));
    }
  }

  @Override
  public void flatMap(Workload.Step step, Collector<Void> out) throws Exception {
    int count = step.reads ? read(step) : step.word.hashCode();
    if (step.writes) {
      write(step, count + 1);
    }
  }

  private int read(Workload.Step step) throws Exception {
    switch (workload) {
      case COUNTERS:
        return requireNonNull(counter.value());
      case MAP:
        return requireNonNull(map.get(step.word));
      case ROWS:
        return row.value().getInt(1);
      default:
        return pojo.value().count;
    }
  }

  private void write(Workload.Step step, int count) throws Exception {
    switch (workload) {
      case COUNTERS:
        counter.update(count);
        break;
      case MAP:
        map.put(step.word, count);
        break;
      case ROWS:
        row.update(GenericRowData.of(StringData.fromString(step.word), count));
        break;
      default:
        Tally tally = new Tally();
        tally.word = step.word;
        tally.count = count;
        pojo.update(tally);
    }
  }

  /** The POJO. */
  public static final class Tally {
    public String word = "";
    public int count;
  }
}
