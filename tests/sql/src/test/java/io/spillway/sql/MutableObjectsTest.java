package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two jobs that are right on only one of the built-in backends. Each gives that backend's results
 * with the matching setting of {@code values}, under forced spilling and with a failover.
 */
@ExtendWith(Cluster.Shared.class)
class MutableObjectsTest {
  private static final int ID = 0;
  private static final int KIND = 1;
  private static final int BUYER = 2;
  private static final int AMOUNT = 4;
  private static final List<String> STATES = List.of("value", "list", "map");
  private static final TypeInformation<Tuple1<Integer>> BOX = Types.TUPLE(Types.INT);

  @TempDir Path checkpoints;

  @Test
  void reusingOneObjectGivesRocksDbsResults(Cluster cluster) throws Exception {
    assertBehavesLike(Jobs.rocksdb(), Jobs.hashmap(), "copied", Reusing::new, cluster);
  }

  @Test
  void changingReturnedObjectsGivesHashmapsResults(Cluster cluster) throws Exception {
    assertBehavesLike(Jobs.hashmap(), Jobs.rocksdb(), "shared", ChangingInPlace::new, cluster);
  }

  private void assertBehavesLike(
      Configuration peer,
      Configuration other,
      String values,
      IntFunction<Totals> function,
      Cluster cluster)
      throws Exception {
    var expected = cluster.run(job(peer, function, false));
    var onOther = cluster.run(job(other, function, false));
    assertThat(expected).hasSize(2 * STATES.size());
    expected.forEach(
        (name, rows) ->
            assertThat(onOther.get(name)).as("%s on the other backend", name).isNotEqualTo(rows));

    for (String mode : List.of("always", "random")) {
      Configuration config = Jobs.withOneRestart(Jobs.spillway(mode), checkpoints);
      config.setString("state.backend.spillable.values", values);
      var actual = cluster.run(job(config, function, true));

      EventSource.assertRestoredOnceInTheMiddle();
      assertThat(Gauges.storeReads())
          .hasSize(2)
          .allSatisfy((operator, count) -> assertThat(count).as(operator).isPositive());
      expected.forEach(
          (name, rows) ->
              assertThat(actual.get(name))
                  .as("%s, mode %s, seed %d", name, mode, EventSource.SEED)
                  .isEqualTo(rows));
    }
  }

  /** Buyers have short lists and maps. The three kinds have long ones. */
  private static StreamExecutionEnvironment job(
      Configuration config, IntFunction<Totals> function, boolean fails) {
    StreamExecutionEnvironment job = Jobs.environment(config);
    DataStream<Row> events = EventSource.addTo(job, fails);
    addTotals("buyers", events, BUYER, function.apply(8));
    addTotals("kinds", events, KIND, function.apply(1_500));
    return job;
  }

  private static void addTotals(
      String name, DataStream<Row> events, int keyField, Totals function) {
    DataStream<Row> totals =
        events
            .keyBy(event -> event.<String>getFieldAs(keyField), Types.STRING)
            .flatMap(function, Types.ROW(Types.STRING, Types.INT, Types.INT))
            .name(name);
    for (String state : STATES) {
      ResultSink.attach(name + " " + state, totals.filter(row -> state.equals(row.getField(0))));
    }
  }

  /** Reports what each state holds as an event comes, and then adds the event's amount to it. */
  private abstract static class Totals extends RichFlatMapFunction<Row, Row> {
    private static final long serialVersionUID = 1L;
    private static final int EVENTS_PER_MAP_SCAN = 16;

    transient ValueState<Tuple1<Integer>> value;
    transient ListState<Tuple1<Integer>> list;
    transient MapState<Tuple1<Integer>, Tuple1<Integer>> map;

    private final int slots;

    Totals(int slots) {
      this.slots = slots;
    }

    abstract void add(int amount, int slot, boolean scansMap) throws Exception;

    @Override
    public void open(OpenContext context) {
      value = getRuntimeContext().getState(new ValueStateDescriptor<>("value", BOX));
      list = getRuntimeContext().getListState(new ListStateDescriptor<>("list", BOX));
      map = getRuntimeContext().getMapState(new MapStateDescriptor<>("map", BOX, BOX));
    }

    @Override
    public void flatMap(Row event, Collector<Row> out) throws Exception {
      int id = event.getFieldAs(ID);
      int slot = id % slots;
      int listHash = 0;
      for (Tuple1<Integer> element : list.get()) {
        listHash = 31 * listHash + element.f0;
      }
      out.collect(Row.of("value", id, orZero(value.value())));
      out.collect(Row.of("list", id, listHash));
      out.collect(Row.of("map", id, orZero(map.get(Tuple1.of(slot)))));
      add(event.getFieldAs(AMOUNT), slot, id % EVENTS_PER_MAP_SCAN == 0);
    }

    static int orZero(Tuple1<Integer> box) {
      return box == null ? 0 : box.f0;
    }
  }

  /** Written for RocksDB: everything that it stores, under any key, is one of two objects. */
  private static final class Reusing extends Totals {
    private static final long serialVersionUID = 1L;

    private final Tuple1<Integer> box = new Tuple1<>();
    private final Tuple1<Integer> mapKey = new Tuple1<>();

    Reusing(int slots) {
      super(slots);
    }

    @Override
    void add(int amount, int slot, boolean scansMap) throws Exception {
      box.f0 = orZero(value.value()) + amount;
      value.update(box);
      box.f0 = amount;
      list.add(box);
      mapKey.f0 = slot;
      box.f0 = orZero(map.get(mapKey)) + amount;
      map.put(mapKey, box);
    }
  }

  /** Written for hashmap: it stores an object once, and from then on only changes it. */
  private static final class ChangingInPlace extends Totals {
    private static final long serialVersionUID = 1L;

    ChangingInPlace(int slots) {
      super(slots);
    }

    @Override
    void add(int amount, int slot, boolean scansMap) throws Exception {
      if (value.value() == null) {
        value.update(Tuple1.of(0));
      }
      value.value().f0 += amount;

      list.add(Tuple1.of(0));
      for (Tuple1<Integer> element : list.get()) {
        element.f0 += amount;
      }

      if (!map.contains(Tuple1.of(slot))) {
        map.put(Tuple1.of(slot), Tuple1.of(0));
      }
      map.get(Tuple1.of(slot)).f0 += amount;
      if (scansMap) {
        for (Map.Entry<Tuple1<Integer>, Tuple1<Integer>> entry : map.entries()) {
          entry.getValue().f0++;
        }
      }
    }
  }
}
