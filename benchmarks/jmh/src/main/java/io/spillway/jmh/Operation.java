package io.spillway.jmh;

import org.jspecify.annotations.Nullable;

/** What one benchmark times, and what keeps its state steady. */
final class Operation<S extends Subject> {
  final String name;
  final Opener<S> opener;
  final Call<S> call;

  /** Follows a batch for each of its keys, outside the timing. */
  final @Nullable Change<S> undo;

  /** Whether it visits keys that the fill has left out. */
  final boolean onNewKeys;

  private Operation(
      String name, Opener<S> opener, Call<S> call, @Nullable Change<S> undo, boolean onNewKeys) {
    this.name = name;
    this.opener = opener;
    this.call = call;
    this.undo = undo;
    this.onNewKeys = onNewKeys;
  }

  static <S extends Subject> Operation<S> read(String name, Opener<S> opener, Call<S> call) {
    return new Operation<>(name, opener, call, null, false);
  }

  static <S extends Subject> Operation<S> write(String name, Opener<S> opener, Change<S> change) {
    return read(
        name,
        opener,
        subject -> {
          change.applyTo(subject);
          return 0;
        });
  }

  Operation<S> undoneBy(Change<S> change) {
    return new Operation<>(name, opener, call, change, onNewKeys);
  }

  Operation<S> onNewKeys() {
    return new Operation<>(name, opener, call, undo, true);
  }

  @Override
  public String toString() {
    return name;
  }

  /** Registers a state or a timer queue. */
  interface Opener<S> {
    S open(Subtask task) throws Exception;
  }

  /** Returns a number that depends on all that it has read. */
  interface Call<S> {
    long applyTo(S subject) throws Exception;
  }

  /** Only writes. */
  interface Change<S> {
    void applyTo(S subject) throws Exception;
  }
}
