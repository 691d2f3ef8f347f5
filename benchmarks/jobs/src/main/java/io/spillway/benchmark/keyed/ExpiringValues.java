package io.spillway.benchmark.keyed;

import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.TimerService;

/**
 * Is {@link Values} with a TTL and Flink's default cleanup. The TTL goes by the clock, so what
 * expires would depend on a backend's speed. It is therefore longer than a usual run, yet short
 * enough for Spillway's periodic search for expired state to fall in the timed phase.
 */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class ExpiringValues extends StateFunction {
  static final int TTL_SECONDS = 120;

  private static final long serialVersionUID = 1L;

  private transient ValueState<byte[]> state;
  private transient long firstExpiryMillis;
  private transient boolean anyExpired;

  ExpiringValues(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    ValueStateDescriptor<byte[]> descriptor =
        new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE);
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(TTL_SECONDS)).build());
    state = context.getState(descriptor);
    firstExpiryMillis = System.currentTimeMillis() + TTL_SECONDS * 1000L;
  }

  @Override
  void fill(Access access, TimerService timers) throws IOException {
    state.update(Payloads.make(access.step, Values.BYTES));
  }

  @Override
  void access(Access access, TimerService timers) throws IOException {
    byte[] value = state.value();
    if (value == null) {
      if (System.currentTimeMillis() < firstExpiryMillis) {
        throw new IllegalStateException("A value was gone before its TTL had passed");
      }
      anyExpired = true;
      fill(access, timers);
      return;
    }
    state.update(Payloads.changed(value));
    // From its first expiry on, a run rightly differs from the others.
    if (!anyExpired) {
      checksum.add(Payloads.digest(value));
    }
  }
}
