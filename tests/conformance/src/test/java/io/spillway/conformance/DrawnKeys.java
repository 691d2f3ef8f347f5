package io.spillway.conformance;

import io.spillway.conformance.KeyKind.Trait;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/** Makes a drawn job's keys for one role, as its habit has it. */
final class DrawnKeys {
  final KeyKind kind;
  final TypeSerializer<Object> serializer;

  /** Whether a key's twin is used too. */
  final List<Boolean> guises;

  private final boolean reuses;
  private final Object reused;

  DrawnKeys(KeyKind kind, Habit habit) {
    this.kind = kind;
    serializer = kind.newSerializer();
    boolean twins =
        kind.is(Trait.VARIES_IN_BYTES)
            ? habit == Habit.VARIES_KEY_BYTES
            : kind == KeyKind.ROW_DATA_IN_EITHER_FORM;
    guises = twins ? List.of(false, true) : List.of(false);
    reuses = habit == Habit.REUSES_KEYS;
    reused = kind.blank();
  }

  /** The next call may refill the object that this one returns. */
  Object get(int number, SplittableRandom random) {
    return kind.refill(reuses ? reused : kind.blank(), number, pickGuise(random));
  }

  Object create(int number, SplittableRandom random) {
    return create(number, pickGuise(random));
  }

  Object create(int number, boolean twin) {
    return kind.refill(kind.blank(), number, twin);
  }

  private boolean pickGuise(SplittableRandom random) {
    return guises.get(random.nextInt(guises.size()));
  }
}
