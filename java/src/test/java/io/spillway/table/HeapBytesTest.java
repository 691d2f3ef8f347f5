package io.spillway.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.spillway.SpillableOptions;
import io.spillway.storage.Storage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openjdk.jol.info.GraphStats;

/** A backend's {@code heapBytes} is close to what JOL finds in its hot tables and timer queues. */
class HeapBytesTest {
  private static final int KEYS = 3000;
  private static final int KEY_GROUPS = 8;

  private BareBackend bare;
  private CheckpointableKeyedStateBackend<String> backend;
  private Storage storage;
  private int tolerancePercent = 12;

  @BeforeEach
  void start() throws Exception {
    bare = new BareBackend(SpillableOptions.Mode.NEVER, KEY_GROUPS);
    backend = bare.backend;
    storage = bare.storage;
  }

  @AfterEach
  void stop() throws Exception {
    bare.close();
  }

  @Test
  void counters() throws Exception {
    checkValues(KEYS, Types.LONG, number -> (long) number);
  }

  @ParameterizedTest
  @ValueSource(strings = {"x", "\u4e2d"})
  void strings(String letter) throws Exception {
    checkValues(KEYS, Types.STRING, number -> letter.repeat(2 + number % 200));
  }

  @ParameterizedTest(name = "{0} of {1} bytes")
  @CsvSource({"3000, 10", "3000, 1000", "100, 100000", "20, 1000000", "4, 10000000"})
  void byteArrays(int keys, int length) throws Exception {
    checkValues(keys, TypeInformation.of(byte[].class), number -> new byte[length]);
  }

  @Test
  void rareLargeArraysWithTtl() throws Exception {
    var descriptor = new ValueStateDescriptor<>("value", byte[].class);
    descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    check(
        KEYS, number -> bare.state(descriptor).update(new byte[number % 997 == 9 ? 400_000 : 10]));
  }

  @Test
  void pojos() throws Exception {
    checkValues(KEYS, Types.POJO(Order.class), Order::new);
  }

  @Test
  void rows() throws Exception {
    checkValues(
        KEYS, Types.ROW(Types.LONG, Types.STRING), number -> Row.of(1000L + number, "r" + number));
  }

  @ParameterizedTest(name = "binary={0}")
  @ValueSource(booleans = {false, true})
  void sqlRows(boolean binary) throws Exception {
    var serializer = new RowDataSerializer(new BigIntType(), VarCharType.STRING_TYPE);
    var descriptor = new ValueStateDescriptor<>("value", serializer);
    check(
        KEYS,
        number -> {
          RowData row = GenericRowData.of(1000L + number, StringData.fromString("row " + number));
          bare.state(descriptor).update(binary ? serializer.toBinaryRow(row).copy() : row);
        });
  }

  @ParameterizedTest(name = "{0} of {1} elements")
  @CsvSource({"2000, 1", "1000, 5", "30, 200", "1, 8000"})
  void lists(int keys, int elements) throws Exception {
    allowForLastElement(elements);
    var descriptor = new ListStateDescriptor<>("list", Types.STRING);
    check(
        keys,
        number -> {
          for (int i = 0; i < elements; i++) {
            bare.state(descriptor).add("a list's element " + i);
          }
        });
  }

  @ParameterizedTest(name = "{0} of {1} elements")
  @CsvSource({"2000, 1", "1000, 5", "30, 200", "1, 6000"})
  void maps(int keys, int elements) throws Exception {
    allowForLastElement(elements);
    var descriptor = new MapStateDescriptor<>("map", Types.LONG, Types.STRING);
    check(
        keys,
        number -> {
          for (long i = 0; i < elements; i++) {
            bare.state(descriptor).put(1000 + i, "a map's element " + i);
          }
        });
  }

  @Test
  void underIncrementalCheckpointsCollectionsThatAreTooLargeLeaveTheHeap() throws Exception {
    restart(Map.of("execution.checkpointing.incremental", "true"));
    backend.setCurrentKey("key");
    for (long i = 0; i < 80_000; i++) {
      bare.state(new ListStateDescriptor<>("list", Types.STRING)).add("a list's element " + i);
      bare.state(new MapStateDescriptor<>("map", Types.LONG, Types.STRING))
          .put(i, "a map's element " + i);
    }
    storage.upkeep.pause(Long.MAX_VALUE);
    storage.upkeep.pause(Long.MAX_VALUE);
    assertThat(List.of(storage.tiers.figures().heapBytes, realBytes()))
        .allMatch(bytes -> bytes < 10_000);
  }

  @Test
  void aLargeMapIsOnTheHeapWhileThatHasRoomToSpare() throws Exception {

    backend.setCurrentKey("key");
    MapState<Long, String> map =
        bare.state(new MapStateDescriptor<>("map", Types.LONG, Types.STRING));
    for (long i = 0; i < 80_000; i++) {
      map.put(i, "a map's element " + i);
    }
    assertThat(spilledAfterPauses()).isZero();

    // Another table takes all of the budget.
    long budgetBytes = storage.tiers.figures().engine.heapBudgetBytes;
    storage.tiers.ledger.add(budgetBytes);
    assertThat(spilledAfterPauses()).isGreaterThan(80_000);
    assertThat(realBytes()).isLessThan(10_000);

    storage.tiers.ledger.add(-budgetBytes);
    assertThat(spilledAfterPauses()).isZero();
    assertThat(map.values()).hasSize(80_000).contains("a map's element 79999");
  }

  @Test
  void overlappingWindowsShareTheirElementsUntilTheyAreRead() throws Exception {
    var descriptor =
        new ListStateDescriptor<>("window-contents", BytePrimitiveArraySerializer.INSTANCE);
    var windows = new TimeWindow.Serializer();
    byte[] reused = new byte[1000];
    check(
        KEY_GROUPS,
        key -> {
          for (int time = 0; time < 2000; time++) {
            backend.setCurrentKey("key " + key);
            reused[0] = (byte) time;
            for (int start = time / 100; start > time / 100 - 10; start--) {
              backend
                  .getPartitionedState(new TimeWindow(start, start + 10), windows, descriptor)
                  .add(reused);
            }
          }
        });
    assertThat(realBytes()).isLessThan(KEY_GROUPS * 2000 * 1200);

    backend.setCurrentKey("key 0");
    backend
        .getPartitionedState(new TimeWindow(1, 11), windows, descriptor)
        .get()
        .forEach(element -> element[0]++);
    for (int start = 0; start < 3; start++) {
      byte[] first =
          backend
              .getPartitionedState(new TimeWindow(start, start + 10), windows, descriptor)
              .get()
              .iterator()
              .next();
      assertThat(first[0]).isEqualTo((byte) (100 * start + (start == 1 ? 1 : 0)));
    }
  }

  private long spilledAfterPauses() {
    for (int pause = 0; pause < 100; pause++) {
      storage.upkeep.pause(Long.MAX_VALUE);
    }
    return storage.tiers.figures().engine.spilledEntries;
  }

  private void restart(Map<String, String> settings) throws Exception {
    bare.close();
    bare = new BareBackend(SpillableOptions.Mode.NEVER, KEY_GROUPS, settings);
    backend = bare.backend;
    storage = bare.storage;
  }

  @Test
  void timers() throws Exception {
    var queue =
        backend.create(
            "timers",
            new TimerSerializer<>(StringSerializer.INSTANCE, VoidNamespaceSerializer.INSTANCE));
    check(
        KEYS,
        number ->
            queue.add(
                new TimerHeapInternalTimer<>(
                    number, backend.getCurrentKey(), VoidNamespace.INSTANCE)));
  }

  @Test
  void windows() throws Exception {
    var windows = new TimeWindow.Serializer();
    var descriptor = new ListStateDescriptor<>("contents", Types.POJO(Order.class));
    var queue = backend.create("timers", new TimerSerializer<>(StringSerializer.INSTANCE, windows));
    check(
        KEYS / 4,
        number -> {
          TimeWindow window = new TimeWindow(number, number + 60);
          queue.add(new TimerHeapInternalTimer<>(window.getEnd(), backend.getCurrentKey(), window));
          for (int i = 0; i < 4; i++) {
            backend.getPartitionedState(window, windows, descriptor).add(new Order(i));
          }
        });
  }

  /** A collection is weighed before an element is added, so that counts from the next access on. */
  private void allowForLastElement(int elements) {
    tolerancePercent += elements == 1 ? 0 : 50 / elements;
  }

  private <T> void checkValues(int keys, TypeInformation<T> type, IntFunction<T> values)
      throws Exception {
    var descriptor =
        new ValueStateDescriptor<>("value", type.createSerializer(new SerializerConfigImpl()));
    check(keys, number -> bare.state(descriptor).update(values.apply(number)));
  }

  private void check(int keys, ThrowingConsumer<Integer, Exception> fill) throws Exception {
    for (int number = 0; number < keys; number++) {
      backend.setCurrentKey("key " + number);
      fill.accept(number);
    }
    storage.upkeep.pause(Long.MAX_VALUE);
    assertThat(storage.tiers.figures().heapBytes)
        .isCloseTo(realBytes(), withinPercentage(tolerancePercent));
  }

  /** From the backend itself, JOL would reach the whole JVM. */
  private long realBytes() throws Exception {
    List<Object> roots = new ArrayList<>();
    storage
        .tables
        .tables()
        .forEach(
            table -> table.partitions.existing().forEach(partition -> roots.add(partition.hot())));
    for (AccessCounters counters : storage.tables.states().keySet()) {
      if (counters.isTimers) {
        Spillable queue = storage.tables.spillable(counters.state);
        roots.add(BareBackend.field(queue, "hot"));
        roots.add(BareBackend.field(BareBackend.field(queue, "table"), "hot"));
      }
    }
    return GraphStats.parseInstance(roots).totalSize();
  }

  /** Flink takes only a public class for a POJO. */
  public static final class Order {
    public long id;
    public String customer;
    public int[] quantities = new int[5];

    public Order() {}

    Order(int id) {
      this.id = id;
      this.customer = "customer " + id;
    }
  }
}
