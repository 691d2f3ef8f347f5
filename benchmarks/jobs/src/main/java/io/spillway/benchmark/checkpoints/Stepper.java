package io.spillway.benchmark.checkpoints;

import static java.util.Objects.requireNonNull;

import io.spillway.jobs.harness.Words;
import java.util.List;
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

  private static final List<String> EVENT_FIELDS =
      List.of(
          "session_id",
          "device_id",
          "campaign_id",
          "product_id",
          "category_id",
          "referrer_id",
          "request_id",
          "trace_id",
          "region_code",
          "price_cents");

  private final Workload workload;
  private transient ValueState<Integer> counter;
  private transient ValueState<String> event;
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
    } else if (workload == Workload.EVENTS) {
      event = getRuntimeContext().getState(new ValueStateDescriptor<>("event", Types.STRING));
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
      case EVENTS:
        return requireNonNull(event.value()).length();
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
      case EVENTS:
        event.update(eventOf(step.word, count));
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

  /** Its names repeat and its values do not, so it compresses about as real ones do. */
  private static String eventOf(String user, int count) {
    StringBuilder json = new StringBuilder("{\"user\":\"").append(user);
    long random = 31L * user.hashCode() + count;
    for (String field : EVENT_FIELDS) {
      random = Words.scramble(random + 1);
      json.append("\",\"").append(field).append("\":\"").append(Long.toHexString(random >>> 24));
    }
    return json.append("\"}").toString();
  }

  /** The POJO. */
  public static final class Tally {
    public String word = "";
    public int count;
  }
}
