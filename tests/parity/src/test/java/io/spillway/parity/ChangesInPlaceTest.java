package io.spillway.parity;

import static io.spillway.jobs.harness.Backend.HASHMAP;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jobs that change stored objects without a write, and expect state to follow. */
class ChangesInPlaceTest {
  @AutoClose private static final Cluster CLUSTER = new Cluster();

  @Test
  void incrementsObjectsThatItHoldsInAField() throws Exception {
    new IncrementHeld()
        .asJob()
        .withPasses(4)
        .thatNeedNotSpill()
        .rightOn(HASHMAP)
        .assertAnswers(CLUSTER, "counts 3");
  }

  @Test
  void collectsTheValuesOfAMapAndThenIncrementsThem() throws Exception {
    new IncrementCollected()
        .asJob()
        .withIdsDividedBy(50)
        .rightOn(HASHMAP)
        .assertAnswers(CLUSTER, "sums to 200");
  }

  private static final class IncrementHeld extends Visitor {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Counter> state;
    private transient List<Counter> heldById;

    @Override
    public void open(OpenContext context) {
      state = valueState();
      heldById = new ArrayList<>();
    }

    @Override
    Object visit(Visit visit) throws Exception {
      if (visit.pass == 0) {
        Counter counter = new Counter(visit.id, 1);
        state.update(counter);
        heldById.add(counter);
      } else if (visit.pass < 3) {
        heldById.get((int) visit.id).count++;
      }
      return visit.pass == 3 ? "counts " + state.value().count : null;
    }
  }

  private static final class IncrementCollected extends Visitor {
    private static final long serialVersionUID = 1L;

    private transient MapState<Long, Counter> state;

    @Override
    public void open(OpenContext context) {
      state = mapState(Types.LONG, Counter.TYPE);
    }

    @Override
    Object visit(Visit visit) throws Exception {
      if (visit.pass == 0) {
        for (long key = 0; key < 200; key++) {
          state.put(key, new Counter(visit.id, 0));
        }
        return null;
      }
      List<Counter> values = new ArrayList<>();
      state.values().forEach(values::add);
      if (visit.pass == 1) {
        values.forEach(counter -> counter.count++);
        return null;
      }
      return "sums to " + values.stream().mapToLong(counter -> counter.count).sum();
    }
  }
}
