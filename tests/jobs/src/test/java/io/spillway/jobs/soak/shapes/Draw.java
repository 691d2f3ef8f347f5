package io.spillway.jobs.soak.shapes;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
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

/**
 * A shape from a seed. A key's state grows for a period of visits, and is then checked and shrinks.
 */
final class Draw extends Visits {
  static final int HEAP_MEGABYTES = 256;

  private static final long serialVersionUID = 1L;
  private static final long ENDLESS = 1L << 40;

  final String collector;

  private final Kind kind;
  private final Items items;
  private final int period;
  private final boolean isSkewed;
  private final int otherStates;

  private transient Counters counters;
  private transient ValueState<Tuple2<Long, byte[]>> value;
  private transient ValueState<List<Tuple2<Long, byte[]>>> bag;
  private transient ListState<Tuple2<Long, byte[]>> list;
  private transient MapState<Integer, Tuple2<Long, byte[]>> map;
  private transient AggregatingState<Long, Integer> distinct;

  Draw(long seed) {
    this(new SplittableRandom(seed));
  }

  private Draw(SplittableRandom random) {
    super(ENDLESS, pick(random, 20_000, 300_000, 2_000_000), pick(random, 128, 128, 720, 32_768));
    kind = pick(random, Kind.values());
    items =
        pick(
            random,
            Items.rarelyOf(3 << 20, 2000),
            Items.rarelyOf(400 << 10, 200),
            Items.rarelyOf(20 << 10, 20),
            Items.rarelyOf(1000, 1),
            Items.heavyTailed(0.7, 2 << 20),
            Items.heavyTailed(1.2, 3 << 20));
    period = pick(random, 8, 60, kind == Kind.BAG ? 100 : 2000);
    isSkewed = random.nextBoolean();
    otherStates = pick(random, 0, 0, 1, 20);
    collector = pick(random, "G1", "G1", "G1", "Parallel", "Serial", "Z", "Shenandoah");
  }

  @SafeVarargs
  private static <T> T pick(SplittableRandom random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  Shape shape() {
    return kind == Kind.WINDOWS
        ? new Panes(ENDLESS, keys, maxParallelism, Math.min(period, 60), items)
        : this;
  }

  @Override
  long keyAt(long position) {
    return isSkewed ? zipf(position, keys) : mix(position) % keys;
  }

  @Override
  void open(RuntimeContext context) {
    counters = new Counters(context, otherStates);
    value = valueIn(context);
    bag = context.getState(new ValueStateDescriptor<>("bag", Types.LIST(Items.TYPE)));
    list = context.getListState(new ListStateDescriptor<>("list", Items.TYPE));
    map = context.getMapState(new MapStateDescriptor<>("map", Types.INT, Items.TYPE));
    distinct = Distinct.in(context);
  }

  @Override
  void visit(long key, int earlier) throws Exception {
    counters.count(earlier);
    long number = key << 32 | earlier;
    int held = earlier % period;
    boolean isFull = held == period - 1;
    switch (kind) {
      case NEW_VALUE:
      case VALUE_IN_PLACE:
        replace(number, earlier > 0);
        break;
      case BAG:
        List<Tuple2<Long, byte[]>> all = earlier == 0 ? new ArrayList<>() : bag.value();
        all.add(items.make(number));
        if (isFull) {
          checkPeriod(all, number);
          all.clear();
        }
        bag.update(all);
        break;
      case LIST:
        list.add(items.make(number));
        if (isFull) {
          checkPeriod(list.get(), number);
          list.clear();
        }
        break;
      case MAP:
        map.put(held, items.make(number));
        for (int place = 0; isFull && place < period; place++) {
          items.check(map.get(place), number - held + place);
          if (place > 0) {
            map.remove(place);
          }
        }
        break;
      default:
        distinct.add(number + 1000);
        check(distinct.get(), held + 1);
        if (isFull) {
          distinct.clear();
        }
    }
  }

  @Override
  public String toString() {
    return String.format(
        "%s under %,d %s keys in %d groups, %s, period %d, %d other states, %s",
        kind,
        keys,
        isSkewed ? "skewed" : "even",
        maxParallelism,
        items,
        period,
        otherStates,
        collector);
  }

  private void replace(long number, boolean exists) throws IOException {
    Tuple2<Long, byte[]> item = items.make(number);
    if (exists) {
      Tuple2<Long, byte[]> old = value.value();
      items.check(old, number - 1);
      if (kind == Kind.VALUE_IN_PLACE) {
        old.setFields(item.f0, item.f1);
        item = old;
      }
    }
    value.update(item);
  }

  private void checkPeriod(Iterable<Tuple2<Long, byte[]>> all, long last) {
    long number = last - period;
    for (Tuple2<Long, byte[]> item : all) {
      items.check(item, ++number);
    }
    check(number, last);
  }

  private enum Kind {
    NEW_VALUE,
    VALUE_IN_PLACE,
    BAG,
    LIST,
    MAP,
    SET,
    WINDOWS
  }
}
