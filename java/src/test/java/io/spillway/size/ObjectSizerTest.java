package io.spillway.size;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.openjdk.jol.info.GraphLayout;

class ObjectSizerTest {
  static Stream<Object> objects() {
    List<String> list = new ArrayList<>();
    Map<Long, Order> map = new HashMap<>();
    for (long i = 1000; i < 3000; i++) {
      list.add("element " + i);
      map.put(i, new Order(i));
    }
    Order cycle = new Order(7);
    cycle.parent = cycle;
    return Stream.of(
        123_456L,
        "sixteen letters!",
        "широкие символы",
        new byte[100_000],
        ByteBuffer.allocate(100_000),
        new Order(1),
        cycle,
        Tuple2.of("key", 1.5),
        list,
        map);
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("objects")
  void estimatesAreCloseToTheRealSize(Object object) {
    long real = GraphLayout.parseInstance(new Object[] {object}).totalSize();
    assertThat(new ObjectSizer().sizeOf(object)).isCloseTo(real, withinPercentage(10));
  }

  @Test
  void aWholeWalkFindsTheElementThatSamplesMissOnceItIsPaidFor() {
    List<byte[]> list = new ArrayList<>();
    for (int i = 0; i < 5000; i++) {
      list.add(new byte[i == 1 ? 400_000 : 20]);
    }
    ObjectSizer sizer = new ObjectSizer();
    sizer.grant(100);
    assertThat(sizer.sizeOfAll(list)).isLessThan(300_000);
    sizer.grant(6000);
    assertThat(sizer.sizeOfAll(list))
        .isCloseTo(GraphLayout.parseInstance(list).totalSize(), withinPercentage(1));
  }

  @Test
  void collectionsThatHaveShrunkKeepTheirArrays() {
    for (Collection<Integer> numbers :
        List.<Collection<Integer>>of(new ArrayList<>(), new HashSet<>())) {
      IntStream.range(1000, 5000).forEach(numbers::add);
      numbers.removeIf(number -> number > 1000);
      assertThat(new ObjectSizer().sizeOf(numbers))
          .isCloseTo(GraphLayout.parseInstance(numbers).totalSize(), withinPercentage(2));
    }
  }

  @Test
  void constantsAreFree() {
    assertThat(new ObjectSizer().sizeOf(TimeUnit.DAYS)).isZero();
  }

  @Test
  void aCollectionThatCannotBeWalkedFailsNothing() {
    List<Integer> list = new ArrayList<>(List.of(1, 2));
    List<Integer> stale = list.subList(0, 1);
    list.add(3);
    ObjectSizer sizer = new ObjectSizer();
    assertThat(sizer.sizeOf(stale)).isZero();
    assertThat(sizer.wasPartial()).isTrue();
  }

  @Test
  void aLongChainEndsTheWalk() {
    Order last = new Order(0);
    for (int i = 0; i < 100_000; i++) {
      Order next = new Order(i);
      next.parent = last;
      last = next;
    }
    assertThat(new ObjectSizer().sizeOf(last)).isBetween(10_000L, 100_000L);
  }

  @Test
  void aRareHugeValueIsNotLostToSampling() {
    EntrySizer sizer =
        new EntrySizer(
            new ObjectSizer(), System::nanoTime, true, EntrySizer.Kind.OBJECT, value -> 0);
    for (int i = 0; i < 1000; i++) {
      assertThat(sizer.estimate(1L, TimeUnit.DAYS, new byte[8], 0)).isEqualTo(48);
    }
    assertThat(sizer.estimate(1L, TimeUnit.DAYS, new TtlValue<>(new byte[1 << 20], 0), 0))
        .isGreaterThan(1 << 20);
    assertThat(sizer.estimate(1L, TimeUnit.DAYS, new byte[1 << 20], 0)).isGreaterThan(1 << 20);
  }

  @Test
  void whatCannotBeMeasuredCountsAsItsSerializedSize() {
    EntrySizer sizer =
        new EntrySizer(
            new ObjectSizer(), System::nanoTime, true, EntrySizer.Kind.OBJECT, value -> 5000);
    assertThat(sizer.estimate(1L, TimeUnit.DAYS, Optional.of(new byte[5000]), 0)).isEqualTo(5024);
    assertThat(sizer.largestArrayBytes()).isEqualTo(5000);
    assertThat(sizer.estimate(1L, TimeUnit.DAYS, new Order(1), 0)).isLessThan(200);
  }

  @Test
  void aCollectionIsFollowedAsItGrows() {
    EntrySizer sizer =
        new EntrySizer(
            new ObjectSizer(), System::nanoTime, true, EntrySizer.Kind.COLLECTION, value -> 0);
    List<Order> list = new ArrayList<>();
    long bytes = 0;
    for (int i = 1000; i < 6000; i++) {
      list.add(new Order(i));
      bytes = sizer.estimate(1L, TimeUnit.DAYS, list, bytes);
    }
    assertThat(bytes).isCloseTo(GraphLayout.parseInstance(list).totalSize(), withinPercentage(10));
  }

  private static final class Order {
    final long id;
    final String customer;
    final int[] quantities = new int[5];
    Order parent;

    Order(long id) {
      this.id = id;
      this.customer = "customer " + id;
    }
  }
}
