package io.spillway.benchmark.checkpoints;

import static java.util.Objects.requireNonNull;

import io.spillway.jobs.harness.Words;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.Collector;

/**
 * Carries out a workload's steps. It fails if an entry is missing, so a restore cannot gain by
 * losing state.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
final class Stepper extends KeyedProcessFunction<String, Workload.Step, Void> {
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

  private static final List<String> STATUSES =
      List.of("created", "paid", "packed", "shipped", "delivered");
  private static final List<String> COUNTRIES = List.of("BR", "DE", "FR", "IN", "JP", "US");

  private final Workload workload;
  private transient ValueState<byte[]> noise;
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
    } else if (workload == Workload.NOISE) {
      noise =
          getRuntimeContext()
              .getState(new ValueStateDescriptor<>("noise", BytePrimitiveArraySerializer.INSTANCE));
    } else if (workload == Workload.ORDERS) {
      LogicalType text = VarCharType.STRING_TYPE;
      LogicalType number = new BigIntType();
      row =
          getRuntimeContext()
              .getState(
                  new ValueStateDescriptor<>(
                      "order",
                      InternalTypeInfo.ofFields(
                          number,
                          new IntType(),
                          number,
                          number,
                          number,
                          number,
                          text,
                          text,
                          text,
                          text)));
    } else if (workload == Workload.MAP || workload == Workload.MAPS) {
      map =
          getRuntimeContext().getMapState(new MapStateDescriptor<>("map", Types.STRING, Types.INT));
    } else if (workload == Workload.ROWS) {
      row =
          getRuntimeContext()
              .getState(
                  new ValueStateDescriptor<>(
                      "row", InternalTypeInfo.ofFields(VarCharType.STRING_TYPE, new IntType())));
    } else if (workload == Workload.POJOS) {
      pojo = getRuntimeContext().getState(new ValueStateDescriptor<>("pojo", Tally.class));
    }
  }

  @Override
  public void processElement(Workload.Step step, Context context, Collector<Void> out)
      throws Exception {
    if (workload == Workload.TIMERS) {
      long time = Words.scramble(step.word.hashCode()) >>> 34;
      if (step.reads) {
        context.timerService().deleteEventTimeTimer(time);
      }
      context.timerService().registerEventTimeTimer(time);
      return;
    }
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
      case NOISE:
        return noise.value()[0];
      case MAP:
      case MAPS:
        return requireNonNull(map.get(step.word));
      case ROWS:
      case ORDERS:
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
      case NOISE:
        byte[] bytes = new byte[300];
        new SplittableRandom(31L * step.word.hashCode() + count).nextBytes(bytes);
        noise.update(bytes);
        break;
      case ORDERS:
        row.update(orderOf(step.word, count));
        break;
      case MAP:
      case MAPS:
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

  /** Ids, amounts and times of the usual widths, two words from short lists, a name and a link. */
  private static RowData orderOf(String customer, int count) {
    SplittableRandom random = new SplittableRandom(31L * customer.hashCode() + count);
    int product = random.nextInt(100_000);
    long createdMs = 1_767_000_000_000L + random.nextInt(14 * 86_400_000);
    return GenericRowData.of(
        random.nextLong(1_000_000_000),
        count & 0xff,
        (long) product,
        random.nextLong(50_000),
        createdMs,
        createdMs + random.nextInt(3_600_000),
        StringData.fromString(STATUSES.get(random.nextInt(STATUSES.size()))),
        StringData.fromString(COUNTRIES.get(random.nextInt(COUNTRIES.size()))),
        StringData.fromString(customer),
        StringData.fromString("https://shop.example.com/products/" + product));
  }

  /** The POJO. */
  public static final class Tally {
    public String word = "";
    public int count;
  }
}
