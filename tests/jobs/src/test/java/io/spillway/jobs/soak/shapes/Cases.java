package io.spillway.jobs.soak.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Sizes;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** Ordinary jobs whose state is awkward to weigh or to evict. */
enum Cases {
  GROWING_VALUES(512, () -> new Values(600_000, 2, Items.rarelyOf(1000, 1))),
  REWRITTEN_VALUES(
      768, () -> new Values(225_000, Sizes.of("rewrites", 4, 40), Items.rarelyOf(1000, 1))),
  RARE_LARGE_VALUES(
      256,
      () -> new Values(Sizes.of("values", 200_000, 600_000), 2, Items.rarelyOf(3 << 20, 1000))),
  RARE_LARGE_ELEMENTS(512, () -> new RareLargeElements(Sizes.of("listed", 35_000, 100_000))),
  LONG_LISTS_AS_VALUES(512, () -> new ListsAsValues(Sizes.of("dated", 1_500, 6_000))),
  MAPS_THAT_SHRINK(256, () -> new MapsThatShrink(Sizes.of("maps", 9_000, 40_000))),
  TWENTY_STATES_IN_ALL_KEY_GROUPS(256, () -> new ManyStates(20)),
  FIFTY_STATES_IN_ALL_KEY_GROUPS(512, () -> new ManyStates(50)),
  SKEWED_DISTINCT_COUNTS(256, () -> new DistinctCounts(Sizes.of("counted", 3_000_000, 4_000_000))),
  SIXTY_PANES(
      512,
      () -> new Panes(Sizes.of("paned", 70_000, 300_000), 1000, 128, 60, Items.rarelyOf(1000, 1)));

  final int heapMegabytes;
  final Supplier<Shape> shape;

  Cases(int heapMegabytes, Supplier<Shape> shape) {
    this.heapMegabytes = heapMegabytes;
    this.shape = shape;
  }

  /** Each pass but the last writes, and each but the first reads. */
  private static final class Values extends Visits {
    private static final long serialVersionUID = 1L;
    private final Items items;
    private transient ValueState<Tuple2<Long, byte[]>> value;

    Values(int keys, int passes, Items items) {
      super((long) passes * keys, keys, 128);
      this.items = items;
    }

    @Override
    void open(RuntimeContext context) {
      value = valueIn(context);
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      long position = (long) earlier * keys + key;
      if (earlier > 0) {
        items.check(value.value(), position - keys);
      }
      if (position + keys < records) {
        value.update(items.make(position));
      }
    }
  }

  private static final class RareLargeElements extends Visits {
    private static final long serialVersionUID = 1L;
    private final Items items = Items.rarelyOf(400 << 10, 20);
    private transient ListState<Tuple2<Long, byte[]>> list;

    RareLargeElements(int elements) {
      super(elements, 1, 128);
    }

    @Override
    void open(RuntimeContext context) {
      list = context.getListState(new ListStateDescriptor<>("list", Items.TYPE));
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      list.add(items.make(earlier));
      if (earlier == records - 1) {
        long number = 0;
        for (Tuple2<Long, byte[]> item : list.get()) {
          items.check(item, number++);
        }
        check(number, records);
      }
    }
  }

  /** The elements are an enum's constants, so a list's own array is all that it weighs. */
  private static final class ListsAsValues extends Visits {
    private static final long serialVersionUID = 1L;
    private static final int MOST_ELEMENTS = 2_500_000;
    private transient ValueState<List<DayOfWeek>> days;

    ListsAsValues(int keys) {
      super(2L * keys, keys, 128);
    }

    @Override
    void open(RuntimeContext context) {
      days =
          context.getState(
              new ValueStateDescriptor<>("days", Types.LIST(Types.ENUM(DayOfWeek.class))));
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      int length = 1 + (int) zipf(key, MOST_ELEMENTS);
      int sunday = (int) (mix(key) % length);
      if (earlier > 0) {
        List<DayOfWeek> stored = days.value();
        check(stored.size(), length);
        check(stored.indexOf(DayOfWeek.SUNDAY), sunday);
        check(stored.lastIndexOf(DayOfWeek.SUNDAY), sunday);
        return;
      }
      List<DayOfWeek> made = new ArrayList<>(Collections.nCopies(length, DayOfWeek.MONDAY));
      made.set(sunday, DayOfWeek.SUNDAY);
      days.update(made);
    }
  }

  private static final class MapsThatShrink extends Visits {
    private static final long serialVersionUID = 1L;
    private static final long ENTRIES = 4000;
    private transient MapState<Long, Long> map;

    MapsThatShrink(int keys) {
      super(2L * keys, keys, 128);
    }

    @Override
    void open(RuntimeContext context) {
      map = context.getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.LONG));
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      if (earlier > 0) {
        assertThat(map.entries()).containsExactly(Map.entry(0L, key));
        return;
      }
      for (long entry = 0; entry < ENTRIES; entry++) {
        map.put(entry, key);
      }
      for (long entry = 1; entry < ENTRIES; entry++) {
        map.remove(entry);
      }
    }
  }

  private static final class ManyStates extends Visits {
    private static final long serialVersionUID = 1L;
    private static final int KEYS = 100_000;
    private final int count;
    private transient Counters counters;

    ManyStates(int count) {
      super(2L * KEYS, KEYS, 32_768);
      this.count = count;
    }

    @Override
    void open(RuntimeContext context) {
      counters = new Counters(context, count);
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      counters.count(earlier);
    }
  }

  private static final class DistinctCounts extends Visits {
    private static final long serialVersionUID = 1L;
    private transient AggregatingState<Long, Integer> distinct;

    DistinctCounts(long records) {
      super(records, 100_000, 128);
    }

    @Override
    long keyAt(long position) {
      return zipf(position, keys);
    }

    @Override
    void open(RuntimeContext context) {
      distinct = Distinct.in(context);
    }

    @Override
    void visit(long key, int earlier) throws Exception {
      distinct.add(key << 32 | earlier + 1000);
      check(distinct.get(), earlier + 1);
    }
  }
}
