package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.TimerService;

/** Gets one of a map's 16 entries of 256 bytes, and puts a changed copy. */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class Maps extends StateFunction {
  private static final long serialVersionUID = 1L;
  private static final int ENTRIES = 16;
  private static final int BYTES = 256;

  private transient MapState<Long, byte[]> map;

  Maps(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    map =
        context.getMapState(
            new MapStateDescriptor<>(
                "map", LongSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE));
  }

  @Override
  void fill(Access access, TimerService timers) throws Exception {
    for (int entry = 0; entry < ENTRIES; entry++) {
      map.put(mapKey(access, entry), Payloads.make(access.step * ENTRIES + entry, BYTES));
    }
  }

  @Override
  void access(Access access, TimerService timers) throws Exception {
    Long mapKey = mapKey(access, Math.floorMod(Words.scramble(access.step), ENTRIES));
    byte[] value = map.get(mapKey);
    map.put(mapKey, Payloads.changed(value));
    checksum.add(Payloads.digest(value));
  }

  private static long mapKey(Access access, int entry) {
    return (long) access.key.hashCode() * ENTRIES + entry;
  }
}
