package io.spillway.benchmark.advice;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** What a starved job does with a record. The first record of each key only writes. */
final class Work extends KeyedProcessFunction<Long, Long, Void> {
  static final LongAdder RECORDS = new LongAdder();

  private static final long serialVersionUID = 1L;
  private static final long COMPUTING_NANOS = 20_000;

  private final Shortage shortage;

  Work(Shortage shortage) {
    this.shortage = shortage;
  }

  @SuppressWarnings("NullAway.Init")
  private transient ValueState<Object> state;

  @SuppressWarnings("NullAway.Init")
  private transient byte[] noise;

  @Override
  @SuppressWarnings("unchecked")
  public void open(OpenContext context) {
    state =
        getRuntimeContext()
            .getState(new ValueStateDescriptor<>("profile", (TypeInformation<Object>) type()));
    noise = new byte[16 << 20];
    new SplittableRandom(1).nextBytes(noise);
  }

  @Override
  public void processElement(Long position, Context context, Collector<Void> out)
      throws IOException {
    boolean isFirst = position < shortage.keys;
    Object old = isFirst || shortage == Shortage.DISK ? null : state.value();
    if (isFirst || shortage != Shortage.PAGE_CACHE) {
      state.update(
          old instanceof Long ? (Object) ((Long) old + 1) : old != null ? old : newValue(position));
    }
    if (shortage == Shortage.HOT_KEY || shortage == Shortage.NOTHING) {
      for (long start = System.nanoTime(); System.nanoTime() - start < COMPUTING_NANOS; ) {
        Thread.onSpinWait();
      }
    }
    RECORDS.increment();
  }

  private TypeInformation<?> type() {
    switch (shortage) {
      case HEAP:
        return Types.LIST(Types.STRING);
      case PAGE_CACHE:
      case DISK:
        return Types.PRIMITIVE_ARRAY(Types.BYTE);
      case SERIALIZER:
        return Types.GENERIC(TreeMap.class);
      default:
        return Types.LONG;
    }
  }

  private Object newValue(long position) {
    switch (shortage) {
      case HEAP:
        List<String> pages = new ArrayList<>();
        for (int page = 0; page < 8; page++) {
          pages.add("/catalogue/" + (position + page));
        }
        return pages;
      case PAGE_CACHE:
      case DISK:
        int start = (int) (position * 7919 % (noise.length / 2));
        return Arrays.copyOfRange(
            noise, start, start + (shortage == Shortage.DISK ? 64_000 : 4000));
      case SERIALIZER:
        TreeMap<Integer, Object> visits = new TreeMap<>();
        for (int day = 0; day < 20; day++) {
          visits.put(day, new ArrayList<>(List.of(day, BigDecimal.valueOf(day))));
        }
        return visits;
      default:
        return position;
    }
  }
}
