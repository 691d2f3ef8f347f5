package io.spillway.conformance;

import java.util.List;

/** The kinds of state that a drawn job may use. */
enum StateKind {
  VALUE,
  REDUCING,
  AGGREGATING,
  LIST,
  MAP,
  TIMERS;

  // Maps count twice, because they have keys of their own.
  static final List<StateKind> OF_OBJECTS = List.of(VALUE, REDUCING, AGGREGATING, LIST, MAP, MAP);
  static final List<StateKind> ALL =
      List.of(VALUE, REDUCING, AGGREGATING, LIST, MAP, MAP, TIMERS, TIMERS);

  boolean isCollection() {
    return this == LIST || this == MAP;
  }
}
