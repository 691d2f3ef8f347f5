package io.spillway.parity;

import static io.spillway.jobs.harness.Backend.HASHMAP;
import static io.spillway.jobs.harness.Backend.ROCKSDB;

import java.math.BigInteger;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jobs that count under stream keys whose objects, {@code equals} and bytes are at odds. */
class StreamKeysTest {
  @AutoClose private static final Cluster CLUSTER = new Cluster();

  private static final String COUNTED = "2 before the third pass";
  private static final String FIRED = "fired under its own key, which counts 3";
  private static final TypeInformation<Tuple2<Long, String>> TUPLE =
      Types.TUPLE(Types.LONG, Types.STRING);
  private static final TypeInformation<RowData> ROW =
      InternalTypeInfo.ofFields(new BigIntType(), VarCharType.STRING_TYPE);

  @Test
  void countsUnderRefilledKey() throws Exception {
    job(refilledTuple(), TUPLE, new Count<>())
        .rightOn(HASHMAP, ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void setsTimersUnderRefilledKey() throws Exception {
    job(refilledTuple(), TUPLE, new CountWithTimer<>(key -> key.f0))
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED, FIRED);
  }

  @Test
  void countsUnderGenericRowAcrossSavepoint() throws Exception {
    job(StreamKeysTest::genericRow, ROW, new Count<>())
        .restoredAfterFirstPass()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void setsTimersUnderGenericRow() throws Exception {
    job(StreamKeysTest::genericRow, ROW, new CountWithTimer<>(key -> key.getLong(0)))
        .rightOn(HASHMAP)
        .assertAnswers(CLUSTER, COUNTED, FIRED);
  }

  @Test
  void countsUnderPojoWhoseEqualsSkipsAField() throws Exception {
    job(Device::new, Types.POJO(Device.class), new Count<>())
        .rightOn(HASHMAP)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void countsUnderBigIntegerConstantAndItsEqual() throws Exception {
    job(
            visit -> Tuple2.of(visit.id, visit.pass == 0 ? BigInteger.ONE : new BigInteger("1")),
            Types.<Tuple2<Long, BigInteger>>TUPLE(Types.LONG, Types.BIG_INT),
            new Count<>())
        .rightOn(HASHMAP)
        .assertAnswers(CLUSTER, COUNTED);
  }

  private static <K> Job job(KeySelector<Visit, K> key, TypeInformation<K> type, Count<K> count) {
    return new Job(visits -> visits.keyBy(key, type).process(count, Types.POJO(Answer.class)));
  }

  private static KeySelector<Visit, Tuple2<Long, String>> refilledTuple() {
    Tuple2<Long, String> key = new Tuple2<>();
    return visit -> {
      key.setFields(visit.id, visit.tag());
      return key;
    };
  }

  private static RowData genericRow(Visit visit) {
    return GenericRowData.of(visit.id, StringData.fromString(visit.tag()));
  }

  /** It stays the same device whenever it is seen. */
  public static final class Device {
    public long id;
    public long lastSeen;

    public Device() {}

    Device(Visit visit) {
      id = visit.id;
      lastSeen = visit.pass;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Device && id == ((Device) other).id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }
  }

  private static class Count<K> extends KeyedProcessFunction<K, Visit, Answer> {
    private static final long serialVersionUID = 1L;

    transient ValueState<Long> count;

    @Override
    public void open(OpenContext context) {
      count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
    }

    @Override
    public void processElement(Visit visit, Context context, Collector<Answer> out)
        throws Exception {
      Long before = count.value();
      count.update(before == null ? 1 : before + 1);
      if (visit.pass == 2) {
        out.collect(new Answer(visit.id, before + " before the third pass"));
      }
    }
  }

  /** Every pass registers the same timer, whose time is the id. */
  private static final class CountWithTimer<K> extends Count<K> {
    private static final long serialVersionUID = 1L;

    private final KeySelector<K, Long> idOfKey;

    CountWithTimer(KeySelector<K, Long> idOfKey) {
      this.idOfKey = idOfKey;
    }

    @Override
    public void processElement(Visit visit, Context context, Collector<Answer> out)
        throws Exception {
      super.processElement(visit, context, out);
      context.timerService().registerEventTimeTimer(visit.id);
    }

    @Override
    public void onTimer(long id, OnTimerContext context, Collector<Answer> out) throws Exception {
      String whose = idOfKey.getKey(context.getCurrentKey()) == id ? "its own" : "another";
      out.collect(new Answer(id, "fired under " + whose + " key, which counts " + count.value()));
    }
  }
}
