package io.spillway.benchmark.keyed;

import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.streaming.api.TimerService;

/** Touches no state, which shows what the source and Flink cost for each record. */
final class Stateless extends StateFunction {
  private static final long serialVersionUID = 1L;

  Stateless(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {}

  @Override
  void fill(Access access, TimerService timers) {}

  @Override
  void access(Access access, TimerService timers) {
    checksum.add(access.key.hashCode());
  }
}
