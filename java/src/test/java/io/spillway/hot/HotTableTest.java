package io.spillway.hot;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.size.HeapLayout;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HotTableTest {
  private static final Object NO_NAMESPACE = VoidNamespace.INSTANCE;

  private HeapLedger ledger = new HeapLedger();
  private HeapAccount account = new HeapAccount(ledger);
  private final Stamps stamps = new Stamps();
  private HotTable table = newTable(IntSerializer.INSTANCE);
  private IntUnaryOperator hashes = key -> new SplittableRandom(key).nextInt();

  @ParameterizedTest
  @CsvSource({"1, true", "2, true", "3, false", "4, false"})
  void matchesAMapAndLeavesFrozenSegmentsAlone(long seed, boolean unboxedKeys) {
    if (!unboxedKeys) {
      ledger = new HeapLedger();
      account = new HeapAccount(ledger);
      table = newTable(StringSerializer.INSTANCE);
    }
    SplittableRandom random = new SplittableRandom(seed);
    Map<Integer, Long> model = new HashMap<>();
    for (int removalPercent : new int[] {10, 50, 97, 20}) {
      Map<Integer, Long> atFreeze = new HashMap<>(model);
      ArrayDeque<Segment> frozen = table.freeze(true, 0);
      for (long step = 0; step < 150_000; step++) {
        int key = random.nextInt(40_000);
        assertThat(get(key)).isEqualTo(model.get(key));
        if (random.nextInt(100) < removalPercent) {
          remove(key);
          model.remove(key);
        } else {
          put(key, step, 16);
          model.put(key, step);
        }
      }
      assertThat(contents(frozen)).isEqualTo(atFreeze);
      assertThat(ledger.frozenBytes() > 0).isEqualTo(!atFreeze.isEmpty());
      frozen.forEach(segment -> table.release(segment, true));
      assertThat(ledger.frozenBytes()).isZero();
      assertThat(ledger.entries()).isEqualTo(model.size());
    }
    model.keySet().forEach(this::remove);
    assertThat(ledger.bytes()).isEqualTo(table.bytes()).isLessThan(2_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 32_766, 1_000_000})
  void stampsTellWhatChangedAndWhatIsNew(int first) {
    stamps.enter(first);
    put(1, 0, 16);
    put(2, 0, 16);
    stamps.enter(first + 3);
    assertThat(table.freeze(true, first + 1)).isEmpty();
    put(2, 1, 16);
    put(3, 0, 16);
    put(3, 1, 16);
    assertThat(IntStream.of(1, 2, 3).map(this::stampOf))
        .containsExactly(first << 1, (first + 3) << 1, stamps.born());
  }

  @Test
  void largeEntriesAreUnmovableOnceTheStateHasLargeArrays() {
    long region = HeapLayout.UNMOVABLE_ABOVE_BYTES;
    put(1, 0, region);
    put(2, 0, 2 * region);
    put(3, 0, 4 * region);
    assertThat(ledger.unmovableBytes()).isZero();

    account.noteLargeArrays();
    account.noteLargeArrays();
    assertThat(ledger.unmovableBytes()).isEqualTo(6 * region);

    setBytes(1, 8 * region);
    setBytes(2, 16);
    remove(3);
    assertThat(ledger.unmovableBytes()).isEqualTo(8 * region);
  }

  @Test
  void anEntryWhoseEpochHasWrappedAroundSeemsChangedButNeverNew() {
    put(1, 0, 16);
    stamps.enter(1 << 15);
    put(2, 0, 16);
    assertThat(stampOf(1)).isEqualTo(stamps.epoch() << 1);
  }

  @Test
  void sizesAreKeptClosely() {
    for (long bytes = 8; bytes < 1L << 33; bytes += bytes / 56 * 8 + 8) {
      assertThat(Header.bytes(Header.withBytes(-1, bytes)))
          .isBetween(bytes <= 4096 ? bytes : bytes - bytes / 256, bytes);
    }
  }

  @Test
  void survivesKeysThatAllHaveOneHash() {
    hashes = key -> 42;
    for (int key = 0; key < 7_000; key++) {
      put(key, key, 16);
    }
    assertThat(get(6_999)).isEqualTo(6_999);
    assertThat(table.slots()).isEqualTo(16_384);
  }

  @Test
  void theClockSparesEntriesInUse() {
    IntStream.range(0, 20_000).forEach(key -> put(key, 0, 16));
    sweepUntil(19_000);
    List<Integer> inUse =
        IntStream.range(0, 2_000)
            .boxed()
            .filter(key -> get(key) != null)
            .collect(Collectors.toList());
    for (int size = 18_000; size >= 4_000; size -= 1_000) {
      inUse.forEach(key -> put(key, 1, 16));
      sweepUntil(size);
    }
    // By chance alone a fifth would be left.
    long left = inUse.stream().filter(key -> get(key) != null).count();
    assertThat(inUse).hasSizeGreaterThan(1_500);
    assertThat(left).isGreaterThan(inUse.size() * 9L / 10);
  }

  @Test
  void lapsWithoutAUseInBetweenTakeTheLeastUsedLargeEntriesFirst() {
    IntStream.range(0, 200).forEach(key -> put(key, 0, 1 << 16));
    for (int use = 0; use < 1000; use++) {
      IntStream.range(0, use < 10 ? 200 : 20).forEach(key -> put(key, 0, 0));
    }
    sweepUntil(20);
    assertThat(IntStream.range(0, 20).mapToObj(this::get)).doesNotContainNull();
  }

  @Test
  void ofEquallyColdEntriesTheLargeGoFirst() {
    IntStream.range(0, 2_000).forEach(key -> put(key, 0, key < 20 ? 1 << 20 : 16));
    while (table.bytes() > 2 << 20) {
      table.sweep((segment, slot) -> true);
    }
    assertThat(table.size()).isGreaterThan(1_950);
  }

  private void sweepUntil(int size) {
    while (table.size() > size) {
      table.sweep((segment, slot) -> true);
    }
  }

  private Long get(int key) {
    return (Long) table.peekFromAnyThread(hashes.applyAsInt(key), key, NO_NAMESPACE);
  }

  private void put(int key, long value, long bytes) {
    int hash = hashes.applyAsInt(key);
    int slot = table.segment(hash).find(hash, key, NO_NAMESPACE);
    if (slot < 0) {
      table.insert(hash, key, NO_NAMESPACE, value, bytes, stamps.born());
    } else {
      Segment segment = table.writable(table.segment(hash), hash);
      segment.reference(slot);
      table.setValue(segment, slot, value);
      table.touch(segment, slot);
    }
  }

  private void setBytes(int key, long bytes) {
    int hash = hashes.applyAsInt(key);
    Segment segment = table.segment(hash);
    table.setBytes(segment, segment.find(hash, key, NO_NAMESPACE), bytes);
  }

  private int stampOf(int key) {
    int hash = hashes.applyAsInt(key);
    return table.segment(hash).stamp(table.segment(hash).find(hash, key, NO_NAMESPACE));
  }

  private void remove(int key) {
    int hash = hashes.applyAsInt(key);
    int slot = table.segment(hash).find(hash, key, NO_NAMESPACE);
    if (slot >= 0) {
      table.remove(table.segment(hash), slot);
    }
  }

  private static Map<Object, Object> contents(Collection<Segment> segments) {
    Map<Object, Object> contents = new HashMap<>();
    for (Segment segment : segments) {
      IntStream.range(0, segment.slots())
          .filter(segment::isOccupied)
          .forEach(slot -> contents.put(segment.key(slot), segment.value(slot)));
    }
    return contents;
  }

  /** The serializer only picks the form of the keys. */
  private HotTable newTable(TypeSerializer<?> keys) {
    Layout layout = new Layout(keys, VoidNamespaceSerializer.INSTANCE, LongSerializer.INSTANCE);
    return new HotTable(layout, account, stamps);
  }
}
