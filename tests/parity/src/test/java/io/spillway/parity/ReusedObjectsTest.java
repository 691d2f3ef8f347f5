package io.spillway.parity;

import static io.spillway.jobs.harness.Backend.ROCKSDB;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jobs that go on using an object which they have stored, and expect state to stay as written. */
class ReusedObjectsTest {
  @AutoClose private static final Cluster CLUSTER = new Cluster();

  @Test
  void refillsOneObjectForUpdate() throws Exception {
    new RefillValue().asJob().rightOn(ROCKSDB).assertAnswers(CLUSTER, "its own of pass 1");
  }

  @Test
  void refillsOneObjectForListAdd() throws Exception {
    new RefillList()
        .asJob()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "[its own of pass 0, its own of pass 1]");
  }

  @Test
  void reducesSlidingWindowsIntoTheFirstArgument() throws Exception {
    new Job(
            visits ->
                visits
                    .map(visit -> new Counter(visit.id, (long) Math.pow(10, visit.pass)))
                    .keyBy(counter -> counter.id)
                    .window(SlidingEventTimeWindows.of(Duration.ofMillis(3), Duration.ofMillis(1)))
                    .reduce(
                        (sum, next) -> {
                          sum.count += next.count;
                          return sum;
                        },
                        new ReportSum()))
        .rightOn(ROCKSDB)
        .assertAnswers(
            CLUSTER, "1 until 1", "11 until 2", "111 until 3", "110 until 4", "100 until 5");
  }

  @Test
  void changesAfterUpdateOnStateFromRocksDb() throws Exception {
    new ChangeAfterUpdate()
        .asJob()
        .restoredAfterFirstPassOn(ROCKSDB)
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "1 in pass 0", "2 in pass 1", "3 in pass 2");
  }

  private static String describe(Counter stored, Visit visit) {
    return (stored.id == visit.id ? "its own" : "another's") + " of pass " + stored.count;
  }

  private static Counter refill(Counter counter, Visit visit) {
    counter.id = visit.id;
    counter.count = visit.pass;
    return counter;
  }

  private static final class RefillValue extends Visitor {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Counter> state;
    private transient Counter reused;

    @Override
    public void open(OpenContext context) {
      state = valueState();
      reused = new Counter();
    }

    @Override
    Object visit(Visit visit) throws Exception {
      if (visit.pass == 2) {
        return describe(state.value(), visit);
      }
      state.update(refill(reused, visit));
      return null;
    }
  }

  private static final class RefillList extends Visitor {
    private static final long serialVersionUID = 1L;

    private transient ListState<Counter> state;
    private transient Counter reused;

    @Override
    public void open(OpenContext context) {
      state = listState();
      reused = new Counter();
    }

    @Override
    Object visit(Visit visit) throws Exception {
      if (visit.pass == 2) {
        List<String> seen = new ArrayList<>();
        state.get().forEach(stored -> seen.add(describe(stored, visit)));
        return seen;
      }
      state.add(refill(reused, visit));
      return null;
    }
  }

  private static final class ReportSum
      implements WindowFunction<Counter, Answer, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void apply(Long id, TimeWindow window, Iterable<Counter> sum, Collector<Answer> out) {
      out.collect(new Answer(id, sum.iterator().next().count + " until " + window.getEnd()));
    }
  }

  private static final class ChangeAfterUpdate extends Visitor {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Counter> state;

    @Override
    public void open(OpenContext context) {
      state = valueState();
    }

    @Override
    Object visit(Visit visit) throws Exception {
      Counter counter = visit.pass == 0 ? new Counter(visit.id, 0) : state.value();
      counter.count++;
      state.update(counter);
      counter.count += 100;
      return state.value().count + " in pass " + visit.pass;
    }
  }
}
