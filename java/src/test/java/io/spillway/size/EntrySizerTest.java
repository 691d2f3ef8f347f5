package io.spillway.size;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;

/** These end before the samples begin to depend on the clock. */
class EntrySizerTest {
  private static final int ELEMENTS = 200;

  private final ObjectSizer objects = new ObjectSizer();
  private final EntrySizer sizer =
      new EntrySizer(objects, System::nanoTime, false, EntrySizer.Kind.COLLECTION, value -> 0);

  @Test
  void listThatGrowsFromEmptyIsGuessedWell() {
    List<String> list = new ArrayList<>();
    checkGrowth(list, number -> list.add("a list's element " + number));
  }

  @Test
  void mapThatGrowsFromEmptyIsGuessedWell() {
    Map<Integer, String> map = new HashMap<>();
    checkGrowth(map, number -> map.put(number, "a map's element " + (1000 + number)));
  }

  @Test
  void emptyCollectionsLeaveTheSizeOfAnElementAlone() {
    estimate(new ArrayList<>(List.of(new byte[1000])), 0);
    long elementBytes = sizer.unitBytes();
    for (int i = 0; i < ELEMENTS; i++) {
      estimate(new ArrayList<>(), 0);
    }
    assertThat(sizer.unitBytes()).isEqualTo(elementBytes).isGreaterThan(900);
  }

  @Test
  void largeElementIsALargeArrayButTheTableOfManyObjectsIsNot() {
    estimate(new ArrayList<>(Collections.nCopies(1 << 20, "small")), 0);
    assertThat(sizer.largestArrayBytes()).isLessThan(100);

    estimate(new HashMap<>(Map.of(1, new Object[] {ByteBuffer.allocate(3 << 20)})), 0);
    assertThat(sizer.largestArrayBytes()).isGreaterThan(3 << 20);
  }

  @Test
  void tableOfConstantsIsALargeArray() {
    estimate(new ArrayList<>(Collections.nCopies(1 << 20, DayOfWeek.MONDAY)), 0);
    assertThat(sizer.largestArrayBytes()).isGreaterThan(4 << 20);
  }

  @Test
  void tableThatIsMostlyEmptyIsALargeArray() {
    Map<Integer, Integer> map = new HashMap<>(1 << 20);
    map.put(1, 1);
    estimate(map, 0);
    assertThat(sizer.largestArrayBytes()).isGreaterThan(4 << 20);
  }

  @Test
  void elementThatCannotBeLookedIntoMayBeALargeArray() {
    EntrySizer opaque =
        new EntrySizer(
            objects, System::nanoTime, false, EntrySizer.Kind.COLLECTION, value -> 6 << 20);
    Object element = Optional.of(new byte[3 << 20]);
    opaque.estimate("key", "", new HashMap<>(Map.of(1, element, 2, element)), 0);
    assertThat(opaque.largestArrayBytes()).isEqualTo(3 << 20);
  }

  private void checkGrowth(Object collection, IntConsumer add) {
    long bytes = estimate(collection, 0);
    for (int number = 0; number < ELEMENTS; number++) {
      add.accept(number);
      bytes = estimate(collection, bytes);
    }
    assertThat(bytes).isCloseTo(objects.sizeOf(collection), withinPercentage(3));
  }

  private long estimate(Object collection, long oldBytes) {
    return sizer.estimate("key", "", collection, oldBytes);
  }
}
