package io.spillway.jobs.scale;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.harness.Words;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

/** One map, under one key, that is larger than the heap. */
class LargeMapTest {
  private static final int LETTERS = 128;

  // The keys of the stream.
  private static final int LARGE = 0;
  private static final int NEW = 1;
  private static final int WARM_UP = 2;

  /** For each key, the time that its rounds of short uses took. */
  private static final AtomicLongArray ROUND_NANOS = new AtomicLongArray(3);

  @Test
  void mapIsFilledRestoredIteratedAndEmptied() throws Exception {
    Scale.run(Scenario.class, Sizes.of("entries", 1_200_000, 10_000_000));
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      Plan plan = new Plan(Integer.parseInt(args[0]));
      long stateBytes = (long) plan.entries * LETTERS;
      var pipeline = ScaleJob.positions(plan.length, plan::keyAt, new MapUser(plan));
      try (ScaleJob job = new ScaleJob(Map.of(), pipeline)) {
        job.runTo("fill", plan.entries);
        job.awaitSpilled(stateBytes);
        job.runTo((plan.gotten - plan.entries) + " gets", plan.gotten);
        job.checkpointAndFailAt(plan.changed);
        job.runTo("iterate", plan.iterated);
        job.awaitSpilled(stateBytes);
        job.runTo("remove half by key", plan.halved);
        job.runTo("remove half by iterator", plan.emptied);
        Reading empty = job.awaitEmptied(stateBytes);
        job.finish("reuse", 1);

        job.report(
            "a map of %d entries. Emptied, it left %d bytes spilled, and ran at %.2f times the rate"
                + " of a new map",
            plan.entries,
            empty.spilledBytes,
            (double) ROUND_NANOS.get(NEW) / ROUND_NANOS.get(LARGE));
      }
    }
  }

  /** The position at which each step ends. */
  private static final class Plan implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int BATCHES = 20;

    final int entries;
    final int changes;
    final long gotten;
    final long changed;
    final long iterated;
    final long halved;
    final long emptied;
    final long warmedUp;
    final long length;

    Plan(int entries) {
      this.entries = entries;
      changes = entries / 100;
      gotten = entries + entries / 5;
      changed = gotten + changes;
      iterated = changed + 1;
      halved = iterated + entries / 2;
      emptied = halved + 1;
      warmedUp = emptied + BATCHES;
      length = warmedUp + 2 * BATCHES;
    }

    /** The emptied map and the new one take turns, so that both meet the same machine. */
    long keyAt(long position) {
      if (position < emptied) {
        return LARGE;
      } else if (position < warmedUp) {
        return WARM_UP;
      }
      return position % 2 == 0 ? LARGE : NEW;
    }
  }

  private static final class MapUser extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;
    private static final int ROUNDS_PER_BATCH = 10_000;

    private final Plan plan;
    private transient MapState<Long, String> map;

    MapUser(Plan plan) {
      this.plan = plan;
    }

    @Override
    public void open(OpenContext context) {
      map =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.STRING));
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      if (position < plan.entries) {
        map.put(mapKey(position), firstValue(position));
      } else if (position < plan.gotten) {
        // One in nine is missing.
        expectFirstValue(Math.floorMod(Words.scramble(position), plan.entries * 9L / 8));
      } else if (position < plan.changed) {
        // This runs twice, and the restore in between must have undone it.
        long number = position - plan.gotten;
        expectFirstValue(number);
        map.put(mapKey(number), lastValue(number));
      } else if (position < plan.iterated) {
        expectEntriesFrom(0, false);
      } else if (position < plan.halved) {
        map.remove(mapKey(position - plan.iterated));
      } else if (position < plan.emptied) {
        expectEntriesFrom(plan.entries / 2, true);
      } else {
        long startNanos = System.nanoTime();
        useBriefly();
        ROUND_NANOS.addAndGet(context.getCurrentKey().intValue(), System.nanoTime() - startNanos);
      }
    }

    private void expectFirstValue(long number) throws Exception {
      String expected = number < plan.entries ? firstValue(number) : null;
      checkState(Objects.equals(map.get(mapKey(number)), expected), "Entry %s is wrong", number);
    }

    private void expectEntriesFrom(int first, boolean removes) throws Exception {
      BitSet seen = new BitSet(plan.entries);
      for (Iterator<Map.Entry<Long, String>> all = map.iterator(); all.hasNext(); ) {
        Map.Entry<Long, String> entry = all.next();
        int number = entry.getKey().intValue();
        checkState(
            number >= first && number < plan.entries && entry.getKey() == mapKey(number),
            "Entry %s should not be there",
            number);
        checkState(!seen.get(number), "Entry %s came twice", number);
        checkState(entry.getValue().equals(lastValue(number)), "Entry %s is wrong", number);
        seen.set(number);
        if (removes) {
          all.remove();
        }
      }
      assertThat(seen.cardinality()).as("entries").isEqualTo(plan.entries - first);
    }

    private void useBriefly() throws Exception {
      for (long round = 0; round < ROUNDS_PER_BATCH; round++) {
        checkState(map.isEmpty(), "The map is not empty");
        long key = mapKey(round);
        map.put(key, "brief");
        Iterator<Long> keys = map.keys().iterator();
        checkState(keys.next() == key && !keys.hasNext(), "The map has other entries");
        map.remove(key);
      }
    }

    /** Has the entry's number in its lower half, and random bits in its upper one. */
    private static long mapKey(long number) {
      return Words.scramble(number) << 32 | number;
    }

    private static String firstValue(long number) {
      return Words.spell(number, LETTERS);
    }

    private String lastValue(long number) {
      return firstValue(number < plan.changes ? ~number : number);
    }
  }
}
