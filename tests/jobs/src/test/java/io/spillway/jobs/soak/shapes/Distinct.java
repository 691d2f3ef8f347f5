package io.spillway.jobs.soak.shapes;

import java.util.HashSet;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Counts distinct numbers in a set that Kryo serializes. */
final class Distinct implements AggregateFunction<Long, HashSet<Long>, Integer> {
  private static final long serialVersionUID = 1L;

  @SuppressWarnings("unchecked")
  static AggregatingState<Long, Integer> in(RuntimeContext context) {
    return context.getAggregatingState(
        new AggregatingStateDescriptor<>(
            "distinct",
            new Distinct(),
            Types.GENERIC((Class<HashSet<Long>>) (Class<?>) HashSet.class)));
  }

  @Override
  public HashSet<Long> createAccumulator() {
    return new HashSet<>();
  }

  @Override
  public HashSet<Long> add(Long number, HashSet<Long> seen) {
    seen.add(number);
    return seen;
  }

  @Override
  public Integer getResult(HashSet<Long> seen) {
    return seen.size();
  }

  @Override
  public HashSet<Long> merge(HashSet<Long> first, HashSet<Long> second) {
    first.addAll(second);
    return first;
  }
}
