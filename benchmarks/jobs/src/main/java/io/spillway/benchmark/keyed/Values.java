package io.spillway.benchmark.keyed;

import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.TimerService;

/** Reads 512 bytes and writes a changed copy. */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class Values extends StateFunction {
  static final int BYTES = 512;

  private static final long serialVersionUID = 1L;

  private transient ValueState<byte[]> state;

  Values(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    state =
        context.getState(
            new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE));
  }

  @Override
  void fill(Access access, TimerService timers) throws IOException {
    state.update(Payloads.make(access.step, BYTES));
  }

  @Override
  void access(Access access, TimerService timers) throws IOException {
    byte[] value = state.value();
    state.update(Payloads.changed(value));
    checksum.add(Payloads.digest(value));
  }
}
