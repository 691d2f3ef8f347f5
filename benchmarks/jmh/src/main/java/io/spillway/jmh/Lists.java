package io.spillway.jmh;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** The operations of a {@link ListState}. */
final class Lists extends KeyedSubject {
  /** How many elements {@link #addAll} adds. */
  static final int SEVERAL = 4;

  /** A growing list is cut back after this many appends. The keys take turns. */
  private static final int APPENDS_PER_CUT = 4;

  private final ListState<Long> state;
  private final int growthPerPass;
  private final List<Long> several = numbers(1000, SEVERAL);
  private final List<Long> inEvenPasses = numbers(2000, COLLECTION_SIZE);
  private final List<Long> inOddPasses = numbers(3000, COLLECTION_SIZE);

  private Lists(Subtask task, ListStateDescriptor<Long> descriptor, int growthPerPass)
      throws Exception {
    super(task);
    this.state = task.state(descriptor);
    this.growthPerPass = growthPerPass;
  }

  /** For an operation that adds {@code growthPerPass} elements to a list. */
  static Operation.Opener<Lists> plain(int growthPerPass) {
    return task -> new Lists(task, descriptor(), growthPerPass);
  }

  static Operation.Opener<Lists> withTtl(int growthPerPass) {
    return task -> new Lists(task, expiring(descriptor()), growthPerPass);
  }

  void add() throws Exception {
    state.add(task.freshNumber());
  }

  void addAll() throws Exception {
    state.addAll(several);
  }

  void update() throws Exception {
    state.update(task.pass() % 2 == 0 ? inEvenPasses : inOddPasses);
  }

  long get() throws Exception {
    return state.get() == null ? 0 : 1;
  }

  long iterate() throws Exception {
    long sum = 0;
    for (long element : state.get()) {
      sum += element;
    }
    return sum;
  }

  void clear() {
    state.clear();
  }

  void cutBackIfDue() throws Exception {
    if (appendsSinceCut() == 0) {
      fill();
    }
  }

  /** A growing list starts at the length that its turn implies, so the total is steady at once. */
  @Override
  public void fill() throws Exception {
    state.update(numbers(task.freshNumber(), COLLECTION_SIZE + appendsSinceCut() * growthPerPass));
  }

  @Override
  public int entriesPerKey() {
    return COLLECTION_SIZE;
  }

  @Override
  void readInto(List<Long> contents) throws Exception {
    Iterable<Long> elements = state.get();
    if (elements != null) {
      elements.forEach(contents::add);
    }
  }

  private int appendsSinceCut() {
    return (int) ((task.key() / 2 + task.pass()) % APPENDS_PER_CUT);
  }

  private static ListStateDescriptor<Long> descriptor() {
    return new ListStateDescriptor<>("list", Types.LONG);
  }

  private static List<Long> numbers(long first, int count) {
    List<Long> numbers = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      numbers.add(first + i);
    }
    return numbers;
  }
}
