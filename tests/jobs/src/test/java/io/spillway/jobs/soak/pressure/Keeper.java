package io.spillway.jobs.soak.pressure;

import static org.apache.flink.util.Preconditions.checkState;

import java.util.HashMap;
import java.util.function.LongToIntFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** A stateful operator that carries out stages, and checks all that it reads. */
final class Keeper extends RichMapFunction<Long, Long> {
  static final int COUNTERS = 50_000;

  /** The length of each key's value: 10 or more. */
  static volatile LongToIntFunction lengths;

  static volatile Place place = Place.VALUE;

  private static final long serialVersionUID = 1L;

  private final String name;
  private final HashMap<Long, Integer> aside = new HashMap<>();
  private transient ValueState<byte[]> value;
  private transient ListState<byte[]> list;
  private transient MapState<Long, byte[]> map;
  private transient ValueState<Integer> counter;
  private transient ValueState<Holder> holder;
  private transient int[] counts;

  Keeper(String name) {
    this.name = name;
  }

  @Override
  public void open(OpenContext context) {
    if (place == Place.VALUE) {
      value = getRuntimeContext().getState(new ValueStateDescriptor<>("value", byte[].class));
    } else {
      list = getRuntimeContext().getListState(new ListStateDescriptor<>("list", byte[].class));
      map =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("map", Long.class, byte[].class));
    }
    counter = getRuntimeContext().getState(new ValueStateDescriptor<>("counter", Types.INT));
    holder = getRuntimeContext().getState(new ValueStateDescriptor<>("holder", Holder.class));
  }

  @Override
  public Long map(Long key) throws Exception {
    Stage stage = StageSource.STAGE.get();
    if (stage.operator == null || stage.operator.equals(name)) {
      act(stage.action, key);
    }
    return key;
  }

  private void act(Stage.Action action, long key) throws Exception {
    switch (action) {
      case WRITE:
        write(key);
        break;
      case COUNT:
        count((int) key);
        break;
      case COUNT_ASIDE:
        aside.merge(key, 1, Integer::sum);
        break;
      case READ:
        check(key, read(key));
        break;
      case REWRITE:
        check(key, read(key));
        write(key);
        break;
      case DELETE:
        check(key, read(key));
        stateOf(key).clear();
        break;
      case PLANT:
        holder.update(new Holder());
        break;
      case GROW_IN_PLACE:
        holder.value().bytes = valueOf(key);
        break;
      default:
        check(key, holder.value().bytes);
        holder.clear();
    }
  }

  private State stateOf(long key) {
    return value != null ? value : key % 2 == 0 ? list : map;
  }

  private void write(long key) throws Exception {
    if (value != null) {
      value.update(valueOf(key));
    } else if (stateOf(key) == list) {
      list.clear();
      list.add(valueOf(key));
    } else {
      map.put(key, valueOf(key));
    }
  }

  private byte[] read(long key) throws Exception {
    if (value != null) {
      return value.value();
    }
    return stateOf(key) == list ? list.get().iterator().next() : map.get(key);
  }

  private void count(int key) throws Exception {
    counts = counts == null ? new int[COUNTERS] : counts;
    Integer stored = counter.value();
    checkState((stored == null ? 0 : stored) == counts[key], "A counter is wrong");
    counter.update(++counts[key]);
  }

  private static byte[] valueOf(long key) {
    byte[] bytes = new byte[lengths.applyAsInt(key)];
    for (int i = 0; i < Long.BYTES; i++) {
      bytes[markAt(i, bytes)] = (byte) (Stage.mix(key) >>> (8 * i));
    }
    return bytes;
  }

  private static void check(long key, byte[] bytes) {
    checkState(bytes != null && bytes.length == lengths.applyAsInt(key), "A value is lost");
    for (int i = 0; i < Long.BYTES; i++) {
      checkState(
          bytes[markAt(i, bytes)] == (byte) (Stage.mix(key) >>> (8 * i)), "A value is wrong");
    }
  }

  private static int markAt(int mark, byte[] bytes) {
    return mark * (bytes.length - 1) / (Long.BYTES - 1);
  }

  /** Where a key's bytes are kept. */
  enum Place {
    VALUE,
    /** As the only element of a list or, for every other key, of a map. */
    ELEMENT
  }

  /** A value that can grow without a write. */
  public static final class Holder {
    public byte[] bytes = {};
  }
}
