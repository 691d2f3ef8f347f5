package io.spillway.parity;

import static io.spillway.jobs.harness.Backend.HASHMAP;
import static io.spillway.jobs.harness.Backend.ROCKSDB;
import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jobs that rely on which keys of a MapState are the same, or on how it iterates. */
class MapsTest {
  @AutoClose private static final Cluster CLUSTER = new Cluster();

  private static final String COUNTED = "2 before the third pass";

  @Test
  void countsUnderRowsWithNames() throws Exception {
    new Count<>(
            Types.ROW_NAMED(new String[] {"id", "tag"}, Types.LONG, Types.STRING),
            visit -> {
              Row row = Row.withNames();
              row.setField("id", visit.id);
              row.setField("tag", visit.tag());
              return row;
            })
        .asJob()
        .rightOn(HASHMAP, ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void countsUnderPojosWithoutEquals() throws Exception {
    new Count<>(Counter.TYPE, visit -> new Counter(visit.id, 0))
        .asJob()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void countsUnderArraysThatKryoWrites() throws Exception {
    new Count<>(Types.GENERIC(byte[].class), visit -> visit.tag().getBytes(UTF_8))
        .asJob()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, COUNTED);
  }

  @Test
  void stopsAtTheFirstOfFewTimestampsThatIsNotDue() throws Exception {
    new CountDue(8)
        .asJob()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "4 due in pass 1", "4 due in pass 2");
  }

  @Test
  void stopsAtTheFirstOfManyTimestampsThatIsNotDue() throws Exception {
    new CountDue(200)
        .asJob()
        .withIdsDividedBy(50)
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "100 due in pass 1", "100 due in pass 2");
  }

  @Test
  void removesThroughTheStateWhileIterating() throws Exception {
    new RemoveDue(8)
        .asJob()
        .rightOn(ROCKSDB)
        .assertAnswers(CLUSTER, "removed 4 of 8", "removed 0 of 4");
  }

  private static final class Count<K> extends Visitor {
    private static final long serialVersionUID = 1L;

    private final TypeInformation<K> type;
    private final MapFunction<Visit, K> key;
    private transient MapState<K, Long> counts;

    Count(TypeInformation<K> type, MapFunction<Visit, K> key) {
      this.type = type;
      this.key = key;
    }

    @Override
    public void open(OpenContext context) {
      counts = mapState(type, Types.LONG);
    }

    @Override
    Object visit(Visit visit) throws Exception {
      Long before = counts.get(key.map(visit));
      counts.put(key.map(visit), before == null ? 1 : before + 1);
      return visit.pass == 2 ? before + " before the third pass" : null;
    }
  }

  /** The first pass puts timestamps out of order, of which the earlier half are due. */
  private abstract static class Schedule extends Visitor {
    private static final long serialVersionUID = 1L;
    private static final long NOW_MS = 1_700_000_000_000L;

    transient MapState<Long, Long> timestamps;

    private final int size;

    Schedule(int size) {
      this.size = size;
    }

    static boolean isDue(long timestamp) {
      return timestamp < NOW_MS;
    }

    abstract String iterate(int pass) throws Exception;

    @Override
    public void open(OpenContext context) {
      timestamps = mapState(Types.LONG, Types.LONG);
    }

    @Override
    Object visit(Visit visit) throws Exception {
      if (visit.pass > 0) {
        return iterate(visit.pass);
      }
      for (int i = 0; i < size; i++) {
        long minutes = (3 * i + visit.id) % size - size / 2;
        timestamps.put(NOW_MS + 60_000 * minutes + visit.id % 60_000, visit.id);
      }
      return null;
    }
  }

  private static final class CountDue extends Schedule {
    private static final long serialVersionUID = 1L;

    CountDue(int size) {
      super(size);
    }

    @Override
    String iterate(int pass) throws Exception {
      int due = 0;
      for (long timestamp : timestamps.keys()) {
        if (!isDue(timestamp)) {
          break;
        }
        due++;
      }
      return due + " due in pass " + pass;
    }
  }

  private static final class RemoveDue extends Schedule {
    private static final long serialVersionUID = 1L;

    RemoveDue(int size) {
      super(size);
    }

    @Override
    String iterate(int pass) throws Exception {
      int seen = 0;
      int removed = 0;
      for (long timestamp : timestamps.keys()) {
        seen++;
        if (isDue(timestamp)) {
          timestamps.remove(timestamp);
          removed++;
        }
      }
      return "removed " + removed + " of " + seen;
    }
  }
}
