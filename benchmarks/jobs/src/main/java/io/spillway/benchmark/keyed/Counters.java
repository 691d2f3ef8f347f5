package io.spillway.benchmark.keyed;

import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimerService;

/** Reads an integer and writes it back plus one. */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class Counters extends StateFunction {
  private static final long serialVersionUID = 1L;

  private transient ValueState<Integer> counter;

  Counters(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    counter = context.getState(new ValueStateDescriptor<>("counter", Types.INT));
  }

  @Override
  void fill(Access access, TimerService timers) throws IOException {
    // Starting at the key's hash makes the value of another key show in the checksum. It also
    // keeps counters out of Integer's cache, which they would otherwise leave in mid-run.
    counter.update(access.key.hashCode());
  }

  @Override
  void access(Access access, TimerService timers) throws IOException {
    int count = counter.value();
    counter.update(count + 1);
    checksum.add(count);
  }
}
