package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.TimerService;

/** Appends 256 bytes to a list or, one time in 16, reads the whole list and clears it. */
@SuppressWarnings("NullAway.Init") // State is declared before any record comes.
final class Lists extends StateFunction {
  private static final long serialVersionUID = 1L;
  private static final int RECORDS_PER_READ = 16;
  private static final int BYTES = 256;

  private transient ListState<byte[]> list;

  Lists(int keys) {
    super(keys);
  }

  @Override
  void declare(RuntimeContext context) {
    list =
        context.getListState(
            new ListStateDescriptor<>("list", BytePrimitiveArraySerializer.INSTANCE));
  }

  /** Gives lists the lengths that they tend to anyway, so that state keeps its size. */
  @Override
  void fill(Access access, TimerService timers) throws Exception {
    List<byte[]> elements = new ArrayList<>();
    for (long seed = Words.scramble(access.step); !isRead(seed); seed++) {
      elements.add(Payloads.make(seed, BYTES));
    }
    list.addAll(elements);
  }

  @Override
  void access(Access access, TimerService timers) throws Exception {
    if (!isRead(access.step)) {
      list.add(Payloads.make(access.step, BYTES));
      return;
    }
    for (byte[] element : list.get()) {
      checksum.add(Payloads.digest(element));
    }
    list.clear();
  }

  private static boolean isRead(long seed) {
    return Words.scramble(seed) % RECORDS_PER_READ == 0;
  }
}
