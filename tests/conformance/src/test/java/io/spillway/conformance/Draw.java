package io.spillway.conformance;

import io.spillway.conformance.KeyKind.Trait;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A job that is right on one of the peers, and how it is run. A seed and a number determine it. */
final class Draw {
  private static final List<Habit> HABITS =
      Arrays.stream(Habit.values())
          .flatMap(habit -> habit.pasts.stream().map(past -> habit))
          .collect(Collectors.toList());
  private static final List<Past> PASTS =
      Arrays.stream(Habit.values())
          .flatMap(habit -> habit.pasts.stream())
          .collect(Collectors.toList());

  final Habit habit;
  final Past past;
  final StateKind state;
  final Size size;
  final Ttl ttl;
  final boolean windowed;
  final KeyKind streamKeys;
  final KeyKind namespaces;
  final KeyKind mapKeys;
  final String mode;
  final boolean incremental;

  private final long seed;
  private final int number;
  private final SplittableRandom random;

  /** Habits and their pasts take turns, so that a few dozen draws have them all. */
  Draw(long seed, int number) {
    this.seed = seed;
    this.number = number;
    random = newRandom().split();
    habit = HABITS.get(number % HABITS.size());
    past = PASTS.get(number % PASTS.size());
    state = pick(habit.states);
    size =
        state.isCollection() && random.nextInt(10) == 0
            ? Size.LARGE
            : pick(List.of(Size.FEW, Size.FEW, Size.HUNDREDS));
    ttl =
        state == StateKind.TIMERS
            ? Ttl.NONE
            : pick(
                List.of(
                    Ttl.NONE,
                    Ttl.NONE,
                    Ttl.LASTING,
                    habit.survivesExpiry() ? Ttl.EXPIRING : Ttl.LASTING));
    windowed = habit == Habit.SLIDES_WINDOWS || hasManyWindows() || random.nextBoolean();
    streamKeys = pickKeys(this::findsItsKeyGroup);
    namespaces = windowed ? pickKeys(kind -> true) : KeyKind.LONG;
    mapKeys = state == StateKind.MAP ? pickKeys(kind -> true) : KeyKind.LONG;
    mode = pick(List.of("never", "always", "always", "random", "random"));
    incremental = random.nextInt(habit == Habit.HOLDS_OBJECTS ? 5 : 2) != 0;
  }

  SplittableRandom newRandom() {
    return new SplittableRandom(seed * 1_000_003 + number);
  }

  int windows() {
    if (!windowed) {
      return 1;
    }
    return hasManyWindows() ? size.elements / 3 : size.windows;
  }

  /** Hashmap restores a key in the form that it is read in, and then misses the job's own. */
  boolean peerSurvivesSnapshots() {
    return past.peer == Peer.ROCKSDB
        || Stream.of(streamKeys, namespaces, mapKeys).noneMatch(it -> it.is(Trait.CHANGES_FORM));
  }

  /** Windows make up the size of a state that has one object in each. */
  private boolean hasManyWindows() {
    return size == Size.HUNDREDS && !state.isCollection() && state != StateKind.TIMERS;
  }

  private boolean findsItsKeyGroup(KeyKind kind) {
    // RocksDB reads a timer's key from bytes, and Flink takes the key group from that object.
    boolean comesFromBytes = state == StateKind.TIMERS && past.peer == Peer.ROCKSDB;
    return !kind.is(Trait.NO_HASH) && !(comesFromBytes && kind.is(Trait.CHANGES_FORM));
  }

  private KeyKind pickKeys(Predicate<KeyKind> fitsRole) {
    boolean aboutKeys =
        habit == Habit.NONE || habit == Habit.REUSES_KEYS || habit == Habit.VARIES_KEY_BYTES;
    // Plain keys have paths of their own, which every other habit must meet often.
    if (!aboutKeys && random.nextBoolean()) {
      return pick(List.of(KeyKind.LONG, KeyKind.STRING));
    }
    return pick(
        Arrays.stream(KeyKind.values())
            .filter(fitsRole)
            .filter(kind -> past.peer == Peer.ROCKSDB || !kind.is(Trait.NO_EQUALS))
            .filter(kind -> habit != Habit.REUSES_KEYS || !kind.is(Trait.IMMUTABLE))
            .filter(kind -> habit != Habit.VARIES_KEY_BYTES || kind.is(Trait.VARIES_IN_BYTES))
            .collect(Collectors.toList()));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public String toString() {
    return String.format(
        "seed=%d draw=%d %s %s %s size=%s ttl=%s keys=%s%s%s mode=%s%s",
        seed,
        number,
        habit,
        past,
        state,
        size,
        ttl,
        streamKeys,
        windowed ? " namespaces=" + namespaces : "",
        state == StateKind.MAP ? " mapKeys=" + mapKeys : "",
        mode,
        incremental ? " incremental" : "");
  }

  /** How much one key holds. The more that is, the fewer keys and records there are. */
  enum Size {
    FEW(30, 4, 6, 0, 80),
    /** Large only once it has spilled. */
    HUNDREDS(5, 3, 300, 60, 25),
    /** Over 1/256 of the tests' heap, so large in any mode. */
    LARGE(1, 2, 1_100, 4_000, 4);

    final int keys;
    final int windows;
    final int elements;
    final int paddingBytes;
    final int recordsPerRound;

    Size(int keys, int windows, int elements, int paddingBytes, int recordsPerRound) {
      this.keys = keys;
      this.windows = windows;
      this.elements = elements;
      this.paddingBytes = paddingBytes;
      this.recordsPerRound = recordsPerRound;
    }
  }

  /** A lasting TTL wraps the values, but is never reached. */
  enum Ttl {
    NONE,
    LASTING,
    EXPIRING
  }
}
