package io.spillway.jmh;

import java.util.List;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** Adding to a reducing or an aggregating state. */
final class Folds extends KeyedSubject {
  private final AppendingState<Long, Long> state;

  private Folds(Subtask task, AppendingState<Long, Long> state) {
    super(task);
    this.state = state;
  }

  static Folds reducing(Subtask task) throws Exception {
    return new Folds(task, task.state(new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG)));
  }

  static Folds aggregating(Subtask task) throws Exception {
    AggregatingStateDescriptor<Long, Tuple2<Long, Long>, Long> descriptor =
        new AggregatingStateDescriptor<>("mean", new Mean(), Types.TUPLE(Types.LONG, Types.LONG));
    return new Folds(task, task.state(descriptor));
  }

  void add() throws Exception {
    state.add(task.freshNumber() * (task.pass() + 1));
  }

  @Override
  public void fill() throws Exception {
    add();
  }

  @Override
  void readInto(List<Long> contents) throws Exception {
    Long result = state.get();
    if (result != null) {
      contents.add(result);
    }
  }

  /** Keeps a sum and a count, and changes them in place. */
  private static final class Mean implements AggregateFunction<Long, Tuple2<Long, Long>, Long> {
    private static final long serialVersionUID = 1;

    @Override
    public Tuple2<Long, Long> createAccumulator() {
      return Tuple2.of(0L, 0L);
    }

    @Override
    public Tuple2<Long, Long> add(Long number, Tuple2<Long, Long> totals) {
      totals.setFields(totals.f0 + number, totals.f1 + 1);
      return totals;
    }

    @Override
    public Long getResult(Tuple2<Long, Long> totals) {
      return totals.f0 / totals.f1;
    }

    @Override
    public Tuple2<Long, Long> merge(Tuple2<Long, Long> left, Tuple2<Long, Long> right) {
      return Tuple2.of(left.f0 + right.f0, left.f1 + right.f1);
    }
  }
}
